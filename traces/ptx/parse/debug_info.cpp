#include "traces/ptx/parse/debug_info.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "traces/ptx/parse/lexer.hpp"
#include "traces/ptx/parse/type.hpp"

// DWARF 2 to 4, which PTX holds as lists of numbers where libraries expect an ELF file.
namespace memwarp::ptx {
namespace {

/// Addresses come as zeros.
std::string assemble_section(Lexer& lexer) {
  std::string bytes;
  while (!lexer.at("}") && !lexer.at(Lexeme::Kind::kEnd)) {
    const Lexeme directive = lexer.take();
    const auto type = find_type(directive.text.substr(1));
    if (directive.kind != Lexeme::Kind::kDirective || !type) continue;
    do {
      uint64_t value = parse_unsigned(lexer.take().text).value_or(0);
      if (lexer.accept("+")) value += parse_unsigned(lexer.take().text).value_or(0);
      for (int byte = 0; byte < bytes_of(*type); ++byte, value >>= 8) bytes += static_cast<char>(value);
    } while (lexer.accept(","));
  }
  return bytes;
}

std::string section_bytes(std::string_view ptx, std::string_view name) {
  for (size_t at = 0; (at = ptx.find(".section", at)) != std::string_view::npos; ++at) {
    Lexer lexer(ptx.substr(at), "");
    lexer.take();
    if (lexer.accept(name)) return assemble_section(lexer);
  }
  return {};
}

class DwarfCursor {
 public:
  explicit DwarfCursor(std::string_view bytes) : bytes_(bytes) {}

  uint64_t position() const { return position_; }
  std::string_view take(uint64_t count) {
    if (count > bytes_.size() - position_) throw InputError("the section ends early");
    position_ += count;
    return bytes_.substr(position_ - count, count);
  }
  uint64_t fixed(size_t count) {
    uint64_t value = 0;
    take(count).copy(reinterpret_cast<char*>(&value), count);
    return value;
  }
  /// LEB128.
  uint64_t varying() {
    uint64_t value = 0;
    for (uint64_t shift = 0;; shift += 7) {
      const uint64_t byte = fixed(1);
      if (shift < 64) value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
  }
  std::string_view text() {
    const std::string_view letters = take(bytes_.find('\0', position_) - position_);
    take(1);
    return letters;
  }

 private:
  std::string_view bytes_;
  uint64_t position_ = 0;
};

struct Abbreviation {
  DebugEntry::Tag tag{};
  bool has_children = false;
  std::vector<std::pair<uint64_t, uint64_t>> attributes;  ///< Each with its form.
};

std::map<uint64_t, Abbreviation> read_abbreviations(DwarfCursor cursor) {
  constexpr size_t kMaxAttributes = 64;
  std::map<uint64_t, Abbreviation> table;
  while (const uint64_t code = cursor.varying()) {
    Abbreviation& one = table[code];
    one.tag = static_cast<DebugEntry::Tag>(cursor.varying());
    one.has_children = cursor.fixed(1) != 0;
    while (const uint64_t attribute = cursor.varying())
      one.attributes.emplace_back(attribute, cursor.varying());
    cursor.varying();
    if (one.attributes.size() > kMaxAttributes) throw InputError("an entry has too many attributes");
  }
  return table;
}

struct AttributeValue {
  uint64_t number = 0;
  std::string_view bytes;
};

AttributeValue read_form(DwarfCursor& cursor, uint64_t form) {
  // clang-format off
  switch (form) {
    case 0x0b: case 0x0c: case 0x11: return {cursor.fixed(1)};             // data1, flag, ref1
    case 0x05: case 0x12: return {cursor.fixed(2)};                        // data2, ref2
    case 0x06: case 0x0e: case 0x13: case 0x17: return {cursor.fixed(4)};  // data4, strp, ref4, sec_offset
    case 0x01: case 0x07: case 0x10: case 0x14: return {cursor.fixed(8)};  // addr, data8, ref_addr, ref8
    case 0x0d: case 0x0f: case 0x15: return {cursor.varying()};            // sdata, udata, ref_udata
    case 0x19: return {1};                                                 // flag_present
    case 0x08: return {0, cursor.text()};                                  // string
    case 0x0a: return {0, cursor.take(cursor.fixed(1))};                   // block1
    case 0x03: return {0, cursor.take(cursor.fixed(2))};                   // block2
    case 0x04: return {0, cursor.take(cursor.fixed(4))};                   // block4
    case 0x09: case 0x18: return {0, cursor.take(cursor.varying())};       // block, exprloc
    default: throw InputError("an attribute has an unknown form");
  }
  // clang-format on
}

void set_attribute(DebugEntry& entry, uint64_t attribute, const AttributeValue& value) {
  // clang-format off
  switch (attribute) {
    case 0x03: entry.name = value.bytes; break;
    case 0x6e: case 0x2007: entry.symbol = value.bytes; break;
    case 0x49: entry.type = value.number; break;
    case 0x0b: entry.bytes = value.number; break;
    case 0x37: entry.length = value.number; break;
    case 0x2f: entry.length = value.number + 1; break;
    case 0x0d: entry.is_bit_field = true; break;
    case 0x3c: entry.is_declaration = true; break;
    // A number, or an operation that adds one.
    case 0x38: entry.offset_bytes = value.bytes.empty() ? value.number : DwarfCursor(value.bytes.substr(1)).varying(); break;
    default: break;
  }
  // clang-format on
}

DebugInfo read_unit(DwarfCursor cursor, const std::map<uint64_t, Abbreviation>& abbreviations) {
  constexpr size_t kHeaderBytes = 11;
  cursor.take(kHeaderBytes);
  DebugInfo info;
  std::vector<DebugEntry*> parents;
  do {
    const uint64_t key = cursor.position();
    const uint64_t code = cursor.varying();
    if (code == 0 && !parents.empty()) {
      parents.pop_back();
      continue;
    }
    if (!abbreviations.contains(code)) throw InputError("an entry has an unknown abbreviation");
    const Abbreviation& layout = abbreviations.at(code);
    DebugEntry& entry = info[key] = {.tag = layout.tag};
    for (const auto& [attribute, form] : layout.attributes)
      set_attribute(entry, attribute, read_form(cursor, form));
    if (!parents.empty()) parents.back()->children.push_back(key);
    if (layout.has_children) parents.push_back(&entry);
  } while (!parents.empty());
  return info;
}

}  // namespace

DebugInfo read_debug_info(std::string_view ptx) {
  try {
    const std::string abbreviations = section_bytes(ptx, ".debug_abbrev");
    const std::string entries = section_bytes(ptx, ".debug_info");
    return read_unit(DwarfCursor(entries), read_abbreviations(DwarfCursor(abbreviations)));
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace memwarp::ptx
