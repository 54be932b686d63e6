// Strongly typed quantities (Bytes, MiB, Cpus, Seconds), with parsing and formatting.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace snugjob {

// Larger than any real quantity, yet small enough that 2047 of them sum without overflowing int64_t.
inline constexpr std::int64_t unbounded = std::int64_t{1} << 52;

// Saturates at `unbounded`, because both factors may come from user input. `a` and `b` must be non-negative.
constexpr std::int64_t saturating_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) || product > unbounded ? unbounded : product;
}

constexpr std::int64_t ceil_divide(std::int64_t dividend, std::int64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

template <typename Unit>
struct Quantity {
  std::int64_t value = 0;

  friend constexpr bool operator==(Quantity a, Quantity b) { return a.value == b.value; }
  friend constexpr std::strong_ordering operator<=>(Quantity a, Quantity b) { return a.value <=> b.value; }
  friend constexpr Quantity operator+(Quantity a, Quantity b) { return {a.value + b.value}; }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return {a.value - b.value}; }
  friend constexpr Quantity operator*(Quantity a, std::int64_t factor) {
    return {saturating_multiply(a.value, factor)};
  }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  [[nodiscard]] constexpr double to_double() const { return static_cast<double>(value); }
};

using Bytes = Quantity<struct ByteUnit>;
using MiB = Quantity<struct MiBUnit>;
using Cpus = Quantity<struct CpuUnit>;
using Seconds = Quantity<struct SecondUnit>;

inline constexpr Bytes mebibyte{std::int64_t{1} << 20};

constexpr Bytes to_bytes(MiB size) { return mebibyte * size.value; }
constexpr MiB round_up_to_mib(Bytes size) { return {ceil_divide(size.value, mebibyte.value)}; }

constexpr MiB gibibytes(std::int64_t count) { return MiB{1024} * count; }
constexpr Seconds minutes(std::int64_t count) { return Seconds{60} * count; }
constexpr Seconds hours(std::int64_t count) { return minutes(60) * count; }
constexpr Seconds days(std::int64_t count) { return hours(24) * count; }

// Whether "KB", "MB" and so on are powers of 1024 or of 1000. "KiB" and "K" always mean 1024.
enum class UnitBase { binary, decimal };

// Parses "1.5G", "640 GiB" or "2000MB" (case-insensitive) to MiB. A number without a suffix is multiplied by
// `default_unit_mib`.
std::optional<double> parse_mebibytes(std::string_view text, UnitBase unit_base, double default_unit_mib = 1);

// These round to whole MiB, clamped to [0, unbounded]. Round requirements up and capacities down.
MiB round_up_mib(double mebibytes);
MiB round_down_mib(double mebibytes);

std::string to_string(MiB size);          // "15867 MiB", or "300 GiB (307200 MiB)" for whole GiB
std::string to_string(Cpus count);        // "1 CPU", "8 CPUs"
std::string to_string(Seconds duration);  // Slurm's "1-02:03:04"; "unlimited" if >= `unbounded`

}  // namespace snugjob
