// Whatever a user can type must have an entry. The lists come from the code that reads the words,
// so a new word fails here until docs/reference has it.

#include "driver/request.h"
#include "frontend/syntax.h"
#include "manual/search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <regex.h>
#include <set>
#include <sys/wait.h>
#include <unistd.h>

namespace accord::manual {
namespace {

namespace fs = std::filesystem;

/// What the pattern's group matches in the files whose paths start with `place`.
std::set<std::string> wordsIn(const std::string &place, const char *pattern) {
  regex_t compiled;
  EXPECT_EQ(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE), 0);
  const fs::path start = fs::path(SOURCE_DIR) / place;
  std::set<std::string> words;
  for (const fs::directory_entry &file : fs::recursive_directory_iterator(start.parent_path())) {
    if (!file.is_regular_file() || !file.path().string().starts_with(start.string()))
      continue;
    std::ifstream stream(file.path());
    regmatch_t match[2];
    for (std::string line; std::getline(stream, line);)
      for (; regexec(&compiled, line.c_str(), 2, match, 0) == 0; line.erase(0, match[0].rm_eo))
        words.insert(line.substr(match[1].rm_so, match[1].rm_eo - match[1].rm_so));
  }
  regfree(&compiled);
  EXPECT_FALSE(words.empty()) << pattern << " no longer finds anything in " << place;
  return words;
}

void expectEntry(std::string_view name, std::string_view page) {
  EXPECT_TRUE(std::ranges::any_of(lookUp(name),
                                  [&](const Entry *entry) { return entry->page.ends_with(page); }))
      << "docs/reference has no entry for " << name << " in a page named " << page;
}

/// Whether the driver does anything with the flag but refuse it as unknown or hand it to Clang.
bool isAccordsOwn(const std::string &flag) {
  int channel[2];
  EXPECT_EQ(pipe(channel), 0);
  const pid_t child = fork();
  if (child == 0) {
    dup2(channel[1], STDERR_FILENO);
    const std::vector<std::string> arguments = {flag, "file.c"};
    _exit(driver::readCommandLine(arguments).clangArguments == arguments ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  close(channel[1]);
  char said[1000] = {};
  EXPECT_GE(read(channel[0], said, sizeof(said) - 1), 0);
  close(channel[0]);
  return status != 0 && !std::strstr(said, "[unknown-") && !std::strstr(said, "[misspelt-");
}

TEST(Catalogue, HasEveryDirectiveAndClause) {
  for (const frontend::DirectiveRule &rule : frontend::directiveRules())
    expectEntry(rule.spelling, "directives.md");
  for (const frontend::ClauseRule &rule : frontend::clauseRules())
    expectEntry(rule.spelling, rule.spelling == "cache" ? "directives.md" : "clauses.md");
}

TEST(Catalogue, HasEveryAttribute) {
  for (const std::string &name : wordsIn("src/frontend/", R"re(Kind .*"(accord::[a-z_]+)")re"))
    expectEntry("[[" + name + "]]", "attributes.md");
}

TEST(Catalogue, HasEveryFlag) {
  // Output that is still buffered would be written again by each child.
  std::fflush(stdout);
  int count = 0;
  for (const std::string &word : wordsIn("src/driver/request", R"re("([^" ]+)")re")) {
    for (const std::string prefix : {"", "-acc=", "-gpu=", "-M"}) {
      const std::string flag = prefix + word;
      // The driver takes any word after -gpu=cuda for a version.
      if (prefix.empty() == word.starts_with('-') && flag != "-gpu=cudart" && isAccordsOwn(flag)) {
        expectEntry(flag, "flags.md");
        ++count;
      }
    }
  }
  EXPECT_GT(count, 100);
  for (const char *unknown : {"-gpu=nonsense", "-acc=nonsense", "-Mnonsense"})
    EXPECT_TRUE(lookUp(unknown).empty())
        << "an entry's pattern is so wide that it takes " << unknown;
}

TEST(Catalogue, HasEveryEnvironmentVariable) {
  for (const std::string &name : wordsIn("src/", R"re("((NV_ACC|ACC|ACCORD|CUDA)_[A-Z_]+)")re"))
    if (!name.starts_with("CUDA_ERROR"))
      expectEntry(name, "environment.md");
}

TEST(Catalogue, HasEveryRoutine) {
  for (const std::string &name : wordsIn("include/openacc.h", R"(\b(acc_[a-z0-9_]+))"))
    expectEntry(name, "routines.md");
}

TEST(Catalogue, HasEveryCommand) {
  for (const std::string &name : wordsIn("src/tool/main", R"re(== "([a-z]+)")re"))
    expectEntry("accord " + name, "commands.md");
}

TEST(Catalogue, HasEveryMessageOnce) {
  std::multiset<std::string> ids;
#define MESSAGE(name, id, ...) ids.insert(id);
#include "explain/messages/all.def"
#undef MESSAGE
  for (const std::string &id : ids) {
    expectEntry(id, messagesPage);
    EXPECT_EQ(ids.count(id), 1U) << id;
  }
  for (const Entry *entry : entriesOn(messagesPage))
    EXPECT_NE(entry->kind, Entry::Kind::Reference) << "no message is " << entry->names.front();
}

TEST(Catalogue, OpensEachEntryWithASentence) {
  for (const Entry &entry : catalogue())
    if (entry.kind == Entry::Kind::Reference)
      EXPECT_TRUE(entry.summary.ends_with('.')) << entry.names.front();
}

TEST(Catalogue, FindsEachEntryByEachOfItsNames) {
  for (const Entry &entry : catalogue())
    if (entry.kind == Entry::Kind::Reference)
      for (const std::string &name : entry.names)
        expectEntry(name, entry.page);
}

TEST(Search, FindsFeaturesByNeed) {
  const std::pair<const char *, const char *> needs[] = {
      {"share data between blocks", "cluster_dims"},
      {"add up an array", "reduction"},
      {"keep data on the GPU between loops", "data"},
      {"my program is slower on the GPU", "A slow program"},
      {"wrong answer", "A wrong answer"},
      {"choose which GPU", "ACC_DEVICE_NUM"},
      {"call a function in another file", "routine"},
      {"why is my loop not parallel", "-Minfo=accel"},
      {"count into a histogram", "atomic"},
      {"overlap copies with computing", "async"},
      {"pass an array to cuBLAS", "host_data"},
  };
  for (const auto &[need, name] : needs) {
    Entries found = search(need).entries;
    found.resize(std::min<size_t>(found.size(), 3));
    EXPECT_TRUE(std::ranges::any_of(found, [&](const Entry *e) { return e->names[0] == name; }))
        << '"' << need << "\" does not lead to " << name;
  }
}

} // namespace
} // namespace accord::manual
