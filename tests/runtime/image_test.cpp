#include "image/checksum.h"
#include "image/elf.h"
#include "image/reader.h"
#include "runtime/modules/files.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace accord::image {
namespace {

Image randomImage(std::mt19937 &random) {
  const auto bytes = [&](size_t most) {
    std::string text(random() % most, '\0');
    std::ranges::generate(text, std::ref(random));
    return text;
  };
  Image image{static_cast<uint32_t>(random()), std::vector<Kernel>(random() % 4)};
  for (Kernel &kernel : image.kernels) {
    kernel.name = "k" + std::to_string(random());
    kernel.file = bytes(20);
    kernel.whyNoSpirv = bytes(5);
    kernel.identity = random();
    std::ranges::shuffle(kernel.nesting, random);
    kernel.codes.resize(random() % 3);
    for (Code &code : kernel.codes)
      code = {static_cast<CodeKind>(random() % 3), 90, 78, 1, bytes(40)};
  }
  return image;
}

/// Nothing if any part is damaged.
std::optional<Image> readWhole(std::string_view bytes) {
  const auto opened = Reader::open(bytes);
  const auto *reader = std::get_if<Reader>(&opened);
  if (reader == nullptr)
    return std::nullopt;
  Image image = reader->index();
  for (size_t kernel = 0; kernel < image.kernels.size(); ++kernel) {
    for (size_t code = 0; code < image.kernels[kernel].codes.size(); ++code) {
      const auto module = reader->module(kernel, code);
      if (!module)
        return std::nullopt;
      image.kernels[kernel].codes[code].bytes = *module;
    }
  }
  return image;
}

TEST(Image, ReadsBackAndNoticesEveryCutAndEveryChangedByte) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 40; ++round) {
    const std::string bytes = write(randomImage(random));
    ASSERT_EQ(bytes.size() % alignment, 0);
    ASSERT_EQ(write(readWhole(bytes).value()), bytes);
    for (size_t at = 0; at < bytes.size(); ++at) {
      ASSERT_EQ(std::get<Defect>(Reader::open(std::string_view(bytes).substr(0, at))),
                Defect::Truncated);
      std::string changed = bytes;
      changed[at] = static_cast<char>(changed[at] ^ (1 + (random() % 255)));
      ASSERT_FALSE(readWhole(changed)) << "round " << round << ", byte " << at;
    }
  }
}

TEST(Image, ASectionHoldsSeveralWithPaddingBetween) {
  const std::string one = write({0, {Kernel{}}});
  EXPECT_EQ(std::get<0>(Reader::openAll(one + std::string(48, '\0') + one + one)).size(), 3);
  EXPECT_EQ(std::get<Defect>(Reader::openAll(one + "rubbish")), Defect::NotAnImage);
}

TEST(Image, VariantsLeadOnwardsAndFitInABlock) {
  const auto isReadAfter = [](void (*change)(Kernel &plain, Kernel &variant)) {
    Kernel plain;
    plain.variant = 1;
    Kernel variant;
    variant.flags = Kernel::Variant;
    variant.shape = {{64, 4}, {1, 4}, 0};
    change(plain, variant);
    return readWhole(write({0, {plain, variant}})).has_value();
  };
  EXPECT_TRUE(isReadAfter([](Kernel &, Kernel &) {}));
  EXPECT_FALSE(isReadAfter([](Kernel &plain, Kernel &) { plain.variant = 2; }));
  EXPECT_FALSE(isReadAfter([](Kernel &, Kernel &variant) { variant.variant = 1; }));
  EXPECT_FALSE(isReadAfter([](Kernel &, Kernel &variant) { variant.shape.threads[1] = 0; }));
  EXPECT_FALSE(isReadAfter([](Kernel &, Kernel &variant) { variant.shape.threads[1] = 1 << 26; }));
  EXPECT_FALSE(isReadAfter([](Kernel &, Kernel &variant) { variant.shape.iterations[0] = 0; }));
}

// Programs outlive releases: if this changes, so must formatVersion.
TEST(Image, TheFormatIsFixed) {
  const Code code{CodeKind::Spirv, 7, 8, 9, "code"};
  const Kernel kernel{
      "k", "f", "f.c", 3, 4, "ptr", 5, 6, {2, 1, 0}, 10, {{11, 12}, {13, 14}, 15}, {code}, "why"};
  EXPECT_EQ(formatVersion, 1);
  EXPECT_EQ(checksum(write({1, {kernel}})), 7971809000941950554U);
}

TEST(Elf, SectionsStayInsideADamagedFile) {
  std::string file = *runtime::readFile("/proc/self/exe");
  ASSERT_GT(readSections(file).value().size(), 10);
  EXPECT_FALSE(readSections(std::string_view(file).substr(0, file.size() - 1)));
  std::mt19937 random(2); // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 2000; ++round) {
    // The header is at the start, and the table of sections at the end.
    char &byte = file[round % 2 == 0 ? random() % 64 : file.size() - 1 - (random() % 2048)];
    const char original = std::exchange(byte, static_cast<char>(random()));
    for (const Section &section : readSections(file).value_or(std::vector<Section>()))
      ASSERT_LE(section.bytes.size(), file.data() + file.size() - section.bytes.data());
    byte = original;
  }
}

} // namespace
} // namespace accord::image
