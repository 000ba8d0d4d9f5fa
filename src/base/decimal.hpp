#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace veritable {

/// An exact number of any size. It remembers its trailing zeros, which count for nothing in comparisons.
class Decimal {
 public:
  Decimal() = default;
  /// `digits` times ten to the power of minus `scale`.
  Decimal(bool negative, std::string digits, int scale);

  /// Reads `-12`, `1.50`, `.5` or `1e-3`.
  static std::optional<Decimal> parse(std::string_view text);
  static Decimal of(std::int64_t integer);
  /// The shortest decimal that reads back as this finite float.
  static Decimal shortest(double value, bool single = false);
  /// One unit of the given decimal place.
  static Decimal unit(int scale) { return {false, "1", scale}; }

  [[nodiscard]] int scale() const { return scale_; }
  [[nodiscard]] bool negative() const { return negative_; }
  [[nodiscard]] bool is_zero() const { return digits_.empty(); }
  [[nodiscard]] int whole_digits() const;
  /// The same number without trailing zeros after the point.
  [[nodiscard]] Decimal reduced() const;
  /// The nearest number with at most that many decimals. A half goes away from zero.
  [[nodiscard]] Decimal rounded(int scale) const;
  [[nodiscard]] Decimal abs() const { return {false, digits_, scale_}; }
  /// The digits as an integer, without the point. Returns nothing if they do not fit in 64 bits.
  [[nodiscard]] std::optional<std::int64_t> unscaled() const;
  /// The nearest float, of 32 bits if `single`.
  [[nodiscard]] double to_double(bool single = false) const;
  [[nodiscard]] std::string to_string() const;

  friend Decimal distance(const Decimal& left, const Decimal& right);
  friend Decimal operator*(const Decimal& left, const Decimal& right);
  friend std::strong_ordering operator<=>(const Decimal& left, const Decimal& right);
  friend bool operator==(const Decimal& left, const Decimal& right) { return std::is_eq(left <=> right); }

 private:
  [[nodiscard]] std::string digits_at(int scale) const;

  bool negative_ = false;
  std::string digits_;  // No leading zero; empty for zero.
  int scale_ = 0;       // Never negative.
};

}  // namespace veritable
