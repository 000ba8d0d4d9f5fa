#include "base/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "base/format.hpp"
#include "base/text.hpp"

namespace veritable {
namespace {

// Beyond any float, and small enough that an exponent cannot ask for much memory.
constexpr int largest_exponent = 5000;

std::strong_ordering compare_digits(const std::string& left, const std::string& right) {
  return left.size() != right.size() ? left.size() <=> right.size() : left <=> right;
}

/// Returns the digits of `larger` plus `sign` times `smaller`.
std::string combine(std::string larger, const std::string& smaller, int sign) {
  larger.insert(0, "0");
  int carry = 0;
  for (std::size_t place = 1; place <= larger.size(); ++place) {
    char& digit = larger[larger.size() - place];
    const int other = place <= smaller.size() ? smaller[smaller.size() - place] - '0' : 0;
    const int sum = digit - '0' + (sign * other) + carry + 10;
    digit = static_cast<char>('0' + (sum % 10));
    carry = (sum / 10) - 1;
  }
  return larger;
}

bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

}  // namespace

Decimal::Decimal(bool negative, std::string digits, int scale)
    : digits_(std::move(digits)), scale_(std::max(scale, 0)) {
  digits_.append(static_cast<std::size_t>(scale_ - scale), '0');
  digits_.erase(0, digits_.find_first_not_of('0'));
  negative_ = negative && !digits_.empty();
}

std::optional<Decimal> Decimal::parse(std::string_view text) {
  const bool negative = take_sign(text);
  int exponent = 0;
  if (const auto mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    auto power = text.substr(mark + 1);
    const bool shrinks = take_sign(power);
    if (power.empty() || power.size() > 4 || !std::ranges::all_of(power, is_digit)) return std::nullopt;
    exponent = std::stoi(std::string(power));
    if (exponent > largest_exponent) return std::nullopt;
    exponent = shrinks ? -exponent : exponent;
    text = text.substr(0, mark);
  }
  const auto point = text.find('.');
  const auto fraction = point == std::string_view::npos ? "" : text.substr(point + 1);
  std::string digits = std::string(text.substr(0, point)).append(fraction);
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) return std::nullopt;
  return Decimal(negative, std::move(digits), static_cast<int>(fraction.size()) - exponent);
}

Decimal Decimal::of(std::int64_t integer) {
  return {integer < 0, std::to_string(integer).substr(integer < 0 ? 1 : 0), 0};
}

Decimal Decimal::shortest(double value, bool single) {
  const auto text = single ? formatted("{}", static_cast<float>(value)) : formatted("{}", value);
  return parse(text).value_or(Decimal());
}

int Decimal::whole_digits() const { return std::max(static_cast<int>(digits_.size()) - scale_, 0); }

std::optional<std::int64_t> Decimal::unscaled() const {
  const auto text = (negative_ ? "-0" : "0") + digits_;
  std::int64_t value = 0;
  const bool fits = std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
  return fits ? std::optional(value) : std::nullopt;
}

Decimal Decimal::rounded(int scale) const {
  if (scale_ <= scale) return *this;
  const auto dropped = static_cast<std::size_t>(scale_ - scale);
  const Decimal cut(false, digits_.substr(0, digits_.size() - std::min(dropped, digits_.size())), scale);
  const bool goes_up = dropped <= digits_.size() && digits_[digits_.size() - dropped] >= '5';
  const auto size = goes_up ? distance(cut, Decimal(true, "1", scale)) : cut;
  return {negative_, size.digits_, size.scale_};
}

Decimal Decimal::reduced() const {
  Decimal result = is_zero() ? Decimal() : *this;
  for (; result.scale_ > 0 && result.digits_.back() == '0'; --result.scale_) result.digits_.pop_back();
  return result;
}

double Decimal::to_double(bool single) const {
  // No decimal point, so the locale plays no part.
  const auto text = formatted("{}0{}e-{}", negative_ ? "-" : "", digits_, scale_);
  return single ? std::strtof(text.c_str(), nullptr) : std::strtod(text.c_str(), nullptr);
}

std::string Decimal::to_string() const {
  const auto scale = static_cast<std::size_t>(scale_);
  std::string text = digits_;
  if (text.size() <= scale) text.insert(0, scale + 1 - text.size(), '0');
  if (scale > 0) text.insert(text.size() - scale, ".");
  return negative_ ? "-" + text : text;
}

std::string Decimal::digits_at(int scale) const {
  return is_zero() ? "" : digits_ + std::string(static_cast<std::size_t>(scale - scale_), '0');
}

Decimal distance(const Decimal& left, const Decimal& right) {
  const int scale = std::max(left.scale_, right.scale_);
  auto larger = left.digits_at(scale);
  auto smaller = right.digits_at(scale);
  if (std::is_lt(compare_digits(larger, smaller))) std::swap(larger, smaller);
  return {false, combine(larger, smaller, left.negative_ == right.negative_ ? -1 : 1), scale};
}

Decimal operator*(const Decimal& left, const Decimal& right) {
  std::string product(left.digits_.size() + right.digits_.size(), '0');
  for (auto row = left.digits_.size(); row-- > 0;) {
    int carry = 0;
    for (auto column = right.digits_.size(); column-- > 0;) {
      char& digit = product[row + column + 1];
      const int sum = digit - '0' + ((left.digits_[row] - '0') * (right.digits_[column] - '0')) + carry;
      digit = static_cast<char>('0' + (sum % 10));
      carry = sum / 10;
    }
    product[row] = static_cast<char>('0' + carry);
  }
  return {left.negative_ != right.negative_, product, left.scale_ + right.scale_};
}

std::strong_ordering operator<=>(const Decimal& left, const Decimal& right) {
  if (left.negative_ != right.negative_)
    return left.negative_ ? std::strong_ordering::less : std::strong_ordering::greater;
  const int scale = std::max(left.scale_, right.scale_);
  const auto order = compare_digits(left.digits_at(scale), right.digits_at(scale));
  return left.negative_ ? 0 <=> order : order;
}

}  // namespace veritable
