// `zig cc` as one program, which is what KNAP_CC names. It must lie beside zig.exe.
#include <process.h>

#include <filesystem>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  const std::string zig = std::filesystem::path(argv[0]).replace_filename("zig.exe").string();
  // The words are joined with spaces, and split again by the child.
  std::vector<std::string> words{"zig", "cc"};
  for (int i = 1; i < argc; ++i) words.push_back('"' + std::string(argv[i]) + '"');
  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  pointers.push_back(nullptr);
  return static_cast<int>(_spawnv(_P_WAIT, zig.c_str(), pointers.data()));
}
