// Files that other processes may be using too. Failures are `SystemError`s that name the path.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace knap::platform {

using Path = std::filesystem::path;

/// The folder that `own_setting` names; or else knap's in the one that `xdg_setting` names, or in
/// `in_home`.
Path user_folder(const char* own_setting, const char* xdg_setting, std::string_view in_home);

/// Makes it if need be, and throws if anyone but this user can write in it.
void require_private_folder(const Path& folder);

/// Its real path, size and time, which change when it is upgraded; or nothing, if there is none.
std::string identity_of_file(const Path& path);

/// Throws if it is no regular file, or longer than that.
std::string read_file(const Path& path, uintmax_t max_bytes);

/// A reader sees the old file or the whole new one, even if this process is killed.
void replace_file(const Path& path, std::string_view bytes, std::filesystem::perms permissions);

/// What the name of a file that is still being written has in it.
inline constexpr std::string_view unfinished_mark = ".unfinished-";

}  // namespace knap::platform
