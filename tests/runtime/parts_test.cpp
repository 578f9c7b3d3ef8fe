// The runtime's small parts, each by itself.

#include "explain/gpus.h"
#include "image/abi.h"
#include "runtime/gpu/pool.h"
#include "runtime/gpu/records.h"
#include "runtime/gpu/shadow.h"
#include "runtime/modules/cache.h"
#include "runtime/modules/files.h"
#include "runtime/modules/selection.h"
#include "support/process.h"

#include <sys/resource.h>

#include <csignal>
#include <cstring>
#include <random>
#include <thread>

namespace accord::runtime {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

TEST(Pool, BlocksNeverOverlapAndAllMemoryGoesBack) {
  Address next = 1 << 30;
  std::map<Address, uint64_t> slabs;
  Pool pool({[&](uint64_t bytes) {
               return slabs.emplace(std::exchange(next, next + bytes), bytes).first->first;
             },
             [&](Address slab) { slabs.erase(slab); }},
            256, 16 * mebibyte);
  std::mt19937 random(4); // NOLINT(bugprone-random-generator-seed)
  std::vector<Range> taken;
  for (int round = 0; round < 3000; ++round) {
    if (taken.size() > random() % 100) {
      std::swap(taken[random() % taken.size()], taken.back());
      pool.give(taken.back().begin, nullptr);
      taken.pop_back();
      continue;
    }
    const uint64_t bytes = 1 + (random() % (1U << (random() % 25)));
    const Range block = Range::at(pool.take(bytes, nullptr), bytes);
    ASSERT_TRUE(pool.blockAt(block.end - 1).value().contains(block));
    ASSERT_TRUE(std::ranges::none_of(taken, [&](Range other) { return other.overlaps(block); }));
    taken.push_back(block);
  }
  for (const Range block : taken)
    pool.give(block.begin, nullptr);
  pool.trim();
  EXPECT_TRUE(slabs.empty());
  EXPECT_EQ(pool.idleBytes() + pool.takenBytes(), 0);
}

TEST(Shadow, RecallsOnlyWhatIsStillTrue) {
  std::mt19937 random(5); // NOLINT(bugprone-random-generator-seed)
  Shadow shadow;
  std::array<char, 400> device{};
  int recalled = 0;
  for (int round = 0; round < 20'000; ++round) {
    const Range changed = Range::at(random() % 300, 1 + (random() % 100));
    std::generate(&device[changed.begin], &device[changed.end], std::ref(random));
    if (const unsigned how = random() % 3; how == 0)
      shadow.forget(changed);
    else
      (shadow.*(how == 1 ? &Shadow::learn : &Shadow::refresh))(changed, &device[changed.begin]);
    const Range asked = Range::at(random() % 390, 1 + (random() % 8));
    if (const std::optional<uint64_t> value = shadow.recall(asked)) {
      ASSERT_EQ(std::memcmp(&*value, &device[asked.begin], asked.size()), 0);
      ++recalled;
    }
  }
  EXPECT_GT(recalled, 5000);
}

std::string record(const std::string &texts, const std::vector<uint64_t> &values) {
  std::vector<uint64_t> words = {0, 1, values.size()};
  words.insert(words.end(), values.begin(), values.end());
  words.front() = (words.size() * 8) + roundUp(texts.size() + 1, 8);
  std::string bytes = std::string(reinterpret_cast<char *>(words.data()), words.size() * 8) + texts;
  bytes.resize(words.front());
  return bytes;
}

TEST(Records, FormatAsPrintfDoes) {
  const auto text = [](const std::string &texts, const std::vector<uint64_t> &values) {
    return formatRecords(record(texts, values)).at(0).text;
  };
  const auto minusOne = static_cast<uint64_t>(-1);
  EXPECT_EQ(text("%d %u %hhu %zu 100%%", {minusOne, minusOne, minusOne, 1ULL << 40}),
            "-1 4294967295 255 1099511627776 100%");
  EXPECT_EQ(text("%-*.*f|%Lg", {7, 2, std::bit_cast<uint64_t>(1.5), std::bit_cast<uint64_t>(0.25)}),
            "1.50   |0.25");
  EXPECT_EQ(text("%s=%.2s %c\0%n\0abc"s, {0, 0, 'x'}), "%n=ab x");
  EXPECT_EQ(text("%n%s %d %y %", {1}), " 0 %y %");
}

TEST(Records, StopAtOneThatIsNotWhole) {
  const std::string one = record("a", {});
  EXPECT_EQ(formatRecords(one + one + one.substr(0, one.size() - 1)).size(), 2);
  EXPECT_EQ(formatRecords(one + std::string(32, '\0') + one).size(), 1);
}

TEST(Selection, AMissingFeatureIsNamed) {
  image::Kernel kernel;
  kernel.codes = {
      {image::CodeKind::Spirv, 0, 12, image::Code::Doubles | image::Code::Atomics64, ""}};
  const Accepts device{.spirvVersion = 14, .features = image::Code::Atomics64};
  EXPECT_TRUE(rankCodes(kernel.codes, device).empty());
  EXPECT_THAT(whyNoCodeRuns(kernel, device, "Arc").text,
              HasSubstr("Arc does not support double precision"));
}

class Caching : public testing::Test {
protected:
  test::Folder folder;
  Cache cache{folder.path, 3500};
  std::string value = std::string(1000, 'v');
};

TEST_F(Caching, EvictsWhatWasUsedLongestAgoAndOnlyItsOwnFiles) {
  replaceFile(folder.path / "thesis.tex", value);
  for (const char *key : {"a", "b", "c"})
    cache.store(key, value);
  for (const auto &entry : std::filesystem::directory_iterator(folder.path))
    last_write_time(entry, std::filesystem::file_time_type::clock::now() - std::chrono::hours(1));
  EXPECT_TRUE(cache.find("a") && cache.find("c"));
  cache.store("d", value);
  EXPECT_FALSE(cache.find("b"));
  EXPECT_EQ(cache.find("a"), value);
  EXPECT_TRUE(exists(folder.path / "thesis.tex"));
}

TEST_F(Caching, WritersAtOnceNeverShowAMixture) {
  std::vector<std::jthread> writers;
  for (const char letter : {'x', 'y', 'z'})
    writers.emplace_back([&, letter] {
      for (int round = 0; round < 50; ++round) {
        cache.store("key", std::string(500, letter));
        const std::string found = cache.find("key").value();
        EXPECT_EQ(found, std::string(500, found.front()));
      }
    });
}

TEST_F(Caching, AFullDiskOrAKillLeavesTheOldEntry) {
  cache.store("key", "old");
  // Past this limit a write fails, or with the signal's default action, kills the process.
  for (const auto action : {SIG_IGN, SIG_DFL}) {
    const test::Outcome outcome = test::runInChild({}, [&] {
      const rlimit none{0, 0};
      const rlimit small{500, 500};
      setrlimit(RLIMIT_CORE, &none);
      setrlimit(RLIMIT_FSIZE, &small);
      std::signal(SIGXFSZ, action);
      cache.store("key", value);
    });
    EXPECT_EQ(outcome.status, action == SIG_IGN ? 0 : -SIGXFSZ);
    EXPECT_EQ(cache.find("key"), "old");
  }
}

TEST_F(Caching, AFolderThatCannotBeWrittenOnlyMisses) {
  replaceFile(folder.path / "file", "");
  const Cache blocked(folder.path / "file" / "cache", 3500);
  blocked.store("key", value);
  EXPECT_FALSE(blocked.find("key"));
}

TEST(Docs, TheTableOfGpusIsTheCodes) {
  std::string rows;
  for (const explain::Gpu &gpu : explain::gpus) {
    const explain::PtxVersion &first = *explain::findPtx(gpu.firstPtx);
    rows += "| sm_" + std::to_string(gpu.architecture) + " | " + std::string(gpu.examples) + " | " +
            explain::dotted(first.ptx) + " | " + std::to_string(first.driver) + " | " +
            (gpu.tested ? "run" : "compiled only") + " |\n";
  }
  EXPECT_THAT(readFile(SOURCE_DIR "/docs/gpus.md").value(), HasSubstr("---|\n" + rows + "\n"));
}

} // namespace
} // namespace accord::runtime
