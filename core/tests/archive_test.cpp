// The walk over a state's bytes. Padding holds whatever was there before, so it must never reach a hash or a
// file.
#include "state/archive.h"

#include <cstring>
#include <string>

#include "base/members.h"
#include "tests/support.h"

namespace tumble::tests {
namespace {

using Bytes = std::vector<std::uint8_t>;

class MaskingWriter final : public Archive {
  public:
    Bytes bytes;
    Bytes last_mask;

    MaskingWriter() : Archive(false) {}

    void records(void* first, std::size_t count, std::span<const std::uint8_t> mask) override {
        last_mask.assign(mask.begin(), mask.end());
        const auto* from = static_cast<const std::uint8_t*>(first);
        for (std::size_t i = 0; i < count * mask.size(); ++i)
            bytes.push_back(from[i] & mask[i % mask.size()]);
    }

    std::size_t size(std::size_t present, std::size_t) override {
        bytes.push_back(std::uint8_t(present));
        return present;
    }
};

class ByteReader final : public Archive {
  public:
    std::span<const std::uint8_t> left;

    explicit ByteReader(const Bytes& bytes) : Archive(true), left(bytes) {}

    void records(void* first, std::size_t count, std::span<const std::uint8_t> mask) override {
        take(first, count * mask.size());
    }

    std::size_t size(std::size_t, std::size_t) override {
        std::uint8_t count;
        take(&count, 1);
        return count;
    }

  private:
    void take(void* to, std::size_t count) {
        REQUIRE(count <= left.size());
        std::memcpy(to, left.data(), count);
        left = left.subspan(count);
    }
};

// A character for each byte of a T: '#' where it is written, and '.' where it is masked.
template <class T>
std::string mask_of() {
    T record{};
    MaskingWriter writer;
    archive(writer, record);
    std::string picture;
    for (const std::uint8_t byte : writer.last_mask) picture += byte == 255 ? '#' : byte == 0 ? '.' : '?';
    return picture;
}

// The masks below follow from each member being aligned to its own size, as on all 64-bit platforms.
struct Padded {
    bool flag;
    double value;
    std::int16_t small;

    bool operator==(const Padded&) const = default;
};

struct Unpadded {
    float x;
    std::int32_t n;
};

struct Tagged {
    enum class Tag : std::uint8_t { only } tag;
    std::int16_t number;
};

struct Nested {
    char first;
    Tagged pair[2];
    Unpadded inner;
    struct Empty {
    } empty;
};

struct alignas(16) OverAligned {
    Vec<3, float> position;
};

class Private {
  public:
    TUMBLE_MEMBERS(flag_, value_)

  private:
    bool flag_ = false;
    float value_ = 0;
};

struct Containers {
    Padded record;
    std::vector<Padded> list;
    std::vector<std::vector<int>> lists;
    std::map<int, std::vector<int>> map;
    std::set<std::pair<int, int>> set;

    bool operator==(const Containers&) const = default;
};

TEST_SUITE_BEGIN("archive");

TEST_CASE("a record's mask is zero exactly on its padding") {
    CHECK(mask_of<Padded>() == "#.......##########......");
    CHECK(mask_of<Unpadded>() == "########");
    CHECK(mask_of<Tagged>() == "#.##");
    CHECK(mask_of<Nested>() == "#.#.###.##..########....");
    CHECK(mask_of<OverAligned>() == "############....");
    CHECK(mask_of<Private>() == "#...####");
}

TEST_CASE("records that differ only in their padding are written alike") {
    const auto written = [](int litter, std::int16_t small) {
        std::vector<Padded> list(3);
        std::memset(list.data(), litter, list.size() * sizeof(Padded));
        for (Padded& record : list) {
            record.flag = true;
            record.value = 1.5;
            record.small = 7;
        }
        list.back().small = small;
        MaskingWriter writer;
        archive(writer, list);
        return writer.bytes;
    };
    CHECK(written(0x00, 1) == written(0xab, 1));
    CHECK(written(0x00, 1) != written(0x00, 2));
}

TEST_CASE("containers are read back as they were written") {
    Containers original{{true, 2.5, -3},
                        {{false, 1, 2}, {true, 3, 4}},
                        {{1, 2}, {}, {3}},
                        {{4, {5, 6}}, {-7, {}}},
                        {{1, 2}, {1, 3}}};
    MaskingWriter writer;
    archive(writer, original);
    Containers copy{};
    ByteReader reader(writer.bytes);
    archive(reader, copy);
    CHECK(copy == original);
    CHECK(reader.left.empty());
}

TEST_SUITE_END();

}  // namespace
}  // namespace tumble::tests
