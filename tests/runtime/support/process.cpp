#include "support/process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace accord::test {
namespace {

std::string drain(std::FILE *file) {
  std::string text(std::ftell(file), '\0');
  std::fseek(file, 0, SEEK_SET);
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  return text;
}

} // namespace

std::ostream &operator<<(std::ostream &stream, const Outcome &outcome) {
  return stream << "status " << outcome.status << "\n" << outcome.out << outcome.err;
}

Outcome runInChild(const Environment &environment, const std::function<void()> &body) {
  std::FILE *out = std::tmpfile();
  std::FILE *err = std::tmpfile();
  const int failedBefore =
      testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    dup2(fileno(out), STDOUT_FILENO);
    dup2(fileno(err), STDERR_FILENO);
    for (const char *variable : {"ACC_DEVICE_TYPE", "ACC_DEVICE_NUM", "ACC_NUM_CORES",
                                 "NV_ACC_NOTIFY", "NV_ACC_TIME", "ACCORD_MODULE_PATH"})
      unsetenv(variable);
    for (const auto &[variable, value] : environment)
      setenv(variable.c_str(), value.c_str(), 1);
    // A hang becomes a failure.
    alarm(120);
    body();
    const int failed =
        testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count();
    std::exit(failed > failedBefore ? expectationFailed : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  std::fseek(out, 0, SEEK_END);
  std::fseek(err, 0, SEEK_END);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), drain(out), drain(err)};
}

Outcome runCommand(const Environment &environment, std::vector<std::string> command) {
  return runInChild(environment, [&] {
    std::vector<char *> words(command.size() + 1);
    std::ranges::transform(command, words.begin(), [](std::string &word) { return word.data(); });
    execvp(words.front(), words.data());
    FAIL() << "cannot run " << command.front();
  });
}

Folder::Folder() {
  std::string pattern = testing::TempDir() + "accord test's XXXXXX";
  path = mkdtemp(pattern.data());
}

} // namespace accord::test
