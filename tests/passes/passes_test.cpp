// Runs each pass alone on the IR in `<folder>/<pass>.ir`, and compares the result with the IR after
// the file's `----` line. KNAP_UPDATE_GOLDEN=1 rewrites that part. A file may begin with comments,
// and with lines that set the `target`, the size of `groups`, or the flags of the `variant`.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "ir/print.hpp"
#include "ir/verify.hpp"
#include "passes/pipeline.hpp"
#include "platform/environment.hpp"
#include "platform/files.hpp"
#include "support/ir_parser.hpp"

namespace knap::test {
namespace {

std::vector<std::string> pass_names() {
  std::set<std::string> names;
  for (const auto list : {passes::preparing_passes(), passes::lowering_passes()}) {
    for (const passes::Pass& pass : list) names.emplace(pass.name);
  }
  return {names.begin(), names.end()};
}

std::filesystem::path file_for_pass(const std::string& name) {
  for (const auto& file : std::filesystem::recursive_directory_iterator(
           std::filesystem::path(__FILE__).parent_path())) {
    if (file.path().filename() == name + ".ir") return file.path();
  }
  throw Error("the pass " + name + " needs a test, in a file called " + name + ".ir");
}

std::string after_pass(const std::string& name, const std::string& input) {
  Target target = Target::parse("cuda:sm_90");
  ir::LaunchForm form;
  passes::Variant variant;
  std::string code;
  std::istringstream lines(input);
  for (std::string line; std::getline(lines, line);) {
    const std::string rest = line.substr(line.find(' ') + 1);
    if (line.starts_with("target ")) {
      target = Target::parse(rest);
    } else if (line.starts_with("groups ")) {
      form = {.grouped = true, .group_size = std::stoi(rest)};
    } else if (line.starts_with("variant ")) {
      const auto has = [&](const char* flag) { return rest.find(flag) != std::string::npos; };
      variant = {has("unit_stride"), has("aligned"), has("disjoint"), has("small")};
    } else if (!line.starts_with("//")) {
      code += line + "\n";
    }
  }
  if (!form.grouped) variant.threads[0] = 256;
  ir::Module module = parse_ir(code);
  module.form = form;
  ir::verify(module, ir::Stage::lowered);
  const std::string before = ir::to_string(module);

  passes::PassContext context{module, target, variant};
  try {
    for (const auto list : {passes::preparing_passes(), passes::lowering_passes()}) {
      const auto pass = std::ranges::find(list, name, &passes::Pass::name);
      if (pass != list.end()) pass->run(context);
    }
  } catch (const Error& error) {
    return fmt::format("error {}\n", error.what());
  }
  ir::verify(module, ir::Stage::lowered);
  std::string after = ir::to_string(module);
  EXPECT_NE(after, before) << "the pass changed nothing";
  EXPECT_EQ(ir::to_string(parse_ir(after)), after);
  return after;
}

class EachPass : public testing::TestWithParam<std::string> {};

TEST_P(EachPass, GivesTheExpectedIr) {
  const std::filesystem::path path = file_for_pass(GetParam());
  const std::string text = platform::read_file(path, 1 << 20);
  const std::string separator = "----\n";
  const std::string input = text.substr(0, text.find(separator));
  const std::string whole = input + separator + after_pass(GetParam(), input);
  if (platform::environment_flag("KNAP_UPDATE_GOLDEN")) {
    std::ofstream(path) << whole;
  } else {
    EXPECT_EQ(whole, text);
  }
}

INSTANTIATE_TEST_SUITE_P(Passes, EachPass, testing::ValuesIn(pass_names()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace knap::test
