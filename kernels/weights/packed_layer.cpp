#include "kernels/weights/packed_layer.hpp"

#include <algorithm>
#include <cstring>

#include "common/bits.hpp"
#include "common/error.hpp"
#include "common/small_float.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

/// A tensor's elements in the order of the file.
class Elements {
 public:
  Elements(const Checkpoint& checkpoint, const Tensor* tensor)
      : tensor_(tensor), data_(tensor != nullptr ? checkpoint.row_data(*tensor, 0) : nullptr) {}

  explicit operator bool() const { return tensor_ != nullptr; }
  const Tensor* operator->() const { return tensor_; }
  uint64_t count() const { return tensor_->rows() * tensor_->cols(); }
  std::string_view text() const { return {reinterpret_cast<const char*>(data_), tensor_->bytes()}; }
  uint32_t byte(uint64_t index) const { return std::to_integer<uint32_t>(data_[index]); }
  float operator[](uint64_t index) const {
    if (tensor_->plain != nullptr)
      return static_cast<float>(tensor_->plain->read(data_ + index * tensor_->plain->bytes));
    return static_cast<float>(
        (tensor_->format->element == Element::kE4m3 ? kE4m3 : kE5m2).decode(byte(index)));
  }
  /// Field `index` of the bits in the words `first`, `first + stride` and so on, the lowest bits first.
  uint32_t field(uint64_t first, uint64_t stride, uint64_t index, uint64_t bits) const {
    const uint64_t at = first + index * bits / 32 * stride;
    const uint64_t shift = index * bits % 32;
    return static_cast<uint32_t>((word(at) | (shift + bits > 32 ? word(at + stride) << 32 : 0)) >> shift &
                                 low_bits(static_cast<int>(bits)));
  }

 private:
  uint64_t word(uint64_t index) const {
    uint32_t value = 0;
    std::memcpy(&value, data_ + index * sizeof value, sizeof value);
    return value;
  }

  const Tensor* tensor_;
  const std::byte* data_;
};

/// No file says how long its groups are. The last may be short, so a power of two comes before an even split.
uint64_t group_length(uint64_t length, uint64_t groups) {
  const uint64_t even = ceil_div(length, groups);
  return groups > 1 && ceil_div(length, std::bit_ceil(even)) == groups ? std::bit_ceil(even) : even;
}

class Unpacker {
 public:
  Unpacker(const Checkpoint& checkpoint, const Tensor& codes)
      : checkpoint_(&checkpoint),
        codes_(checkpoint, &codes),
        layer_(codes.name.substr(0, codes.name.rfind('.') + 1)) {}

  std::optional<PackedLayer> unpack() const {
    const std::string& name = codes_->name;
    if (!checkpoint_->metadata().architecture.empty() ||
        (codes_->format != nullptr && codes_->format->block != nullptr))
      return std::nullopt;
    if (name.ends_with("qweight")) return awq_or_gptq();
    if (part(name + ".absmax")) return bitsandbytes();
    if (name.ends_with("blocks") && codes_->type == "U8") return microscaled();
    if (name.ends_with("weight_packed") && codes_->type == "I32") return packed_integers();
    if (codes_->plain != nullptr && codes_->plain->is_float()) return std::nullopt;
    for (const std::string& scales :
         {name + "_scale_inv", name + "_scale", layer_ + "weight_scale", layer_ + "SCB"}) {
      if (part(scales)) return codes_->type == "U8" ? nvfp4(part(scales)) : scaled(part(scales));
    }
    const auto siblings = checkpoint_->starting_with(layer_);
    constexpr size_t kMostParts = 16;
    const bool is_column_of_bytes =
        codes_->type == "U8" && codes_->dimensions.size() == 2 && codes_->cols() == 1;
    require(!name.ends_with("packed") && !is_column_of_bytes &&
            (siblings.size() > kMostParts ||
             std::ranges::none_of(siblings, [](const Tensor* one) { return describes_codes(*one); })));
    return std::nullopt;
  }

 private:
  void require(bool holds) const {
    if (!holds)
      throw InputError(
          "{}: tensor '{}' holds packed codes and not weights, and the tensors beside it are not as AWQ, "
          "GPTQ, bitsandbytes, mxfp4, nvfp4 or fp8 has them",
          checkpoint_->name(), codes_->name);
  }

  Elements part(const std::string& name) const {
    const Tensor* tensor = checkpoint_->lookup(name);
    require(tensor == nullptr || (tensor->is_readable() && tensor->bytes() != 0 &&
                                  (tensor->format == nullptr || tensor->format->block == nullptr)));
    return {*checkpoint_, tensor};
  }

  /// Both have a row of scales for each group of inputs. AWQ packs outputs into words, and GPTQ inputs.
  PackedLayer awq_or_gptq() const {
    const Elements scales = part(layer_ + "scales");
    const Elements zeros = part(layer_ + "qzeros");
    const Elements groups = part(layer_ + "g_idx");
    require(scales && zeros && codes_->type == "I32" && zeros->type == "I32" && codes_.count() != 0 &&
            zeros->rows() == scales->rows());
    const uint64_t outputs = scales->cols();
    const uint64_t bits = 32 * zeros->cols() / outputs;
    const bool is_awq = codes_->cols() != outputs;
    require(bits >= 2 && bits <= 8 && bits * outputs == 32 * zeros->cols() &&
            (!is_awq || (bits == 4 && 8 * codes_->cols() == outputs)));
    const uint64_t inputs = is_awq ? codes_->rows() : 32 * codes_->rows() / bits;
    require(!groups || groups.count() == inputs);
    const uint64_t group = group_length(inputs, scales->rows());
    const uint32_t offset = is_awq || checkpoint_->is_gptq_v2() ? 0 : 1;
    const auto read_row = [=, *this](uint64_t row, std::span<float> values) {
      // Of each eight outputs, AWQ has the even ones first.
      const uint64_t place = is_awq ? row / 8 * 8 + row % 8 / 2 + row % 2 * 4 : row;
      for (uint64_t col = 0; col < values.size(); ++col) {
        const float own = groups ? groups[col] : 0;
        require(own >= 0 && own < static_cast<float>(scales->rows()));
        const uint64_t index = groups ? static_cast<uint64_t>(own) : col / group;
        const uint32_t code = is_awq ? codes_.field(col * codes_->cols(), 1, place, bits)
                                     : codes_.field(row, outputs, col, bits);
        const uint32_t zero = (zeros.field(index * zeros->cols(), 1, place, bits) + offset) % (1U << bits);
        values[col] = (static_cast<float>(code) - static_cast<float>(zero)) * scales[index * outputs + row];
      }
    };
    return {outputs, inputs, StoredFormat::of_integers(bits, group, true), read_row};
  }

  /// Two codes to a byte, the first above. Blocks run on over the rows' ends, and their scales may be coded
  /// too.
  PackedLayer bitsandbytes() const {
    constexpr uint64_t kMaxStateBytes = 1 << 12;
    const std::string& name = codes_->name;
    const auto states = checkpoint_->starting_with(name + ".quant_state.");
    require(states.size() == 1 && states.front()->type == "U8" && states.front()->bytes() <= kMaxStateBytes);
    const nlohmann::json state = parse_unordered_json(part(states.front()->name).text(),
                                                      checkpoint_->name() + ": " + states.front()->name);
    const auto size = [&](const char* pointer) {
      const nlohmann::json::json_pointer at(pointer);
      require(state.contains(at) && state[at].is_number_unsigned() && state[at] > 0 && state[at] < 1 << 30);
      return state[at].get<uint64_t>();
    };
    const uint64_t rows = size("/shape/0");
    const uint64_t cols = size("/shape/1");
    const uint64_t block = size("/blocksize");
    const Elements levels = part(name + ".quant_map");
    const Elements scales = part(name + ".absmax");
    const Elements outer_levels = part(name + ".nested_quant_map");
    const Elements outer_scales = part(name + ".nested_absmax");
    require(levels && levels.count() == 16 && codes_->bytes() == ceil_div<uint64_t>(rows * cols, 2) &&
            scales.count() == ceil_div(rows * cols, block));
    const uint64_t outer_block = outer_scales ? size("/nested_blocksize") : 1;
    require(!outer_scales || (outer_levels && outer_levels.count() == 256 &&
                              outer_scales.count() == ceil_div(scales.count(), outer_block) &&
                              state.contains("nested_offset") && state["nested_offset"].is_number()));
    const float offset = outer_scales ? state["nested_offset"].get<float>() : 0;
    const auto read_row = [=, codes = codes_](uint64_t row, std::span<float> values) {
      for (uint64_t at = row * cols; float& value : values) {
        const uint64_t index = at / block;
        const float scale =
            outer_scales ? outer_levels[scales.byte(index)] * outer_scales[index / outer_block] + offset
                         : scales[index];
        value = levels[codes.byte(at / 2) >> (at % 2 == 0 ? 4 : 0) & 15] * scale;
        ++at;
      }
    };
    return {rows,
            cols,
            {states.front()->name.ends_with("fp4") ? "fp4" : "nf4", 4, block, outer_scales ? 8.0 : 32.0},
            read_row};
  }

  static float fp4_at(const Elements& codes, uint64_t index) {
    return static_cast<float>(kE2m1.decode(codes.byte(index / 2) >> index % 2 * 4));
  }

  /// gpt-oss: the last two dimensions are a row's blocks, and each one's 16 bytes.
  PackedLayer microscaled() const {
    const Elements scales = part(codes_->name.substr(0, codes_->name.rfind("blocks")) + "scales");
    require(scales && scales->row_bytes() == scales->cols() && codes_->cols() == 16 &&
            scales.count() == codes_->rows());
    const uint64_t cols = 32 * scales->cols();
    const auto read_row = [=, codes = codes_](uint64_t row, std::span<float> values) {
      for (uint64_t at = row * cols; float& value : values) {
        value = static_cast<float>(fp4_at(codes, at) * decode_e8m0(scales.byte(at / 32)));
        ++at;
      }
    };
    return {scales->rows(), cols, StoredFormat::of(find_format("mxfp4"), 0), read_row,
            scales->dimensions.size() > 2 ? scales->dimensions.front() : 1};
  }

  /// NVIDIA's Model Optimizer stores a factor for the whole tensor, and compressed-tensors its inverse.
  PackedLayer nvfp4(const Elements& scales) const {
    const Elements factor = part(layer_ + "weight_scale_2");
    const Elements divisor = part(layer_ + "weight_global_scale");
    require((factor || divisor) && scales->rows() == codes_->rows() && 8 * scales->cols() == codes_->cols());
    const uint64_t cols = 2 * codes_->cols();
    const auto read_row = [=, codes = codes_](uint64_t row, std::span<float> values) {
      const float whole = factor ? factor[0] : 1 / divisor[0];
      for (uint64_t at = row * cols; float& value : values) {
        value = fp4_at(codes, at) * scales[at / 16] * whole;
        ++at;
      }
    };
    return {codes_->rows(), cols, StoredFormat::of(find_format("nvfp4"), 0), read_row};
  }

  /// compressed-tensors: symmetric integers, packed along the rows.
  PackedLayer packed_integers() const {
    const Elements scales = part(layer_ + "weight_scale");
    const Elements shape = part(layer_ + "weight_shape");
    require(scales && shape && shape.count() == 2 && shape[1] >= 1 && shape[1] <= 0x1p24F &&
            scales->rows() == codes_->rows() && !part(layer_ + "weight_zero_point") &&
            !part(layer_ + "weight_g_idx"));
    const auto cols = static_cast<uint64_t>(shape[1]);
    const uint64_t bits = 32 * codes_->cols() / cols;
    require((bits == 4 || bits == 8) && cols % scales->cols() == 0);
    const uint64_t group = cols / scales->cols();
    const auto read_row = [=, codes = codes_](uint64_t row, std::span<float> values) {
      for (uint64_t col = 0; col < values.size(); ++col)
        values[col] = (static_cast<float>(codes.field(row * codes->cols(), 1, col, bits)) -
                       static_cast<float>(1U << (bits - 1))) *
                      scales[(row * cols + col) / group];
    };
    return {codes_->rows(), cols, StoredFormat::of_integers(bits, group, false), read_row};
  }

  /// A byte for each weight, with a scale for the tensor, for each row, or for each tile. bitsandbytes stores
  /// each row's largest magnitude.
  PackedLayer scaled(const Elements& scales) const {
    const uint64_t rows = codes_->rows();
    const uint64_t cols = codes_->cols();
    const uint64_t across = scales->dimensions.size() < 2 ? 1 : scales->cols();
    const uint64_t down = scales.count() / across;
    require(codes_->row_bytes() == cols && down <= rows && across <= cols &&
            !part(layer_ + "weight_zero_point"));
    const uint64_t tile_rows = group_length(rows, down);
    const uint64_t tile_cols = group_length(cols, across);
    require(ceil_div(rows, tile_rows) == down && ceil_div(cols, tile_cols) == across);
    const float factor = scales->name.ends_with("SCB") ? 1.0F / 127 : 1;
    const bool are_exponents = scales->type == "U8" || scales->type == "F8_E8M0";
    const auto read_row = [=, codes = codes_](uint64_t row, std::span<float> values) {
      for (uint64_t col = 0; col < values.size(); ++col) {
        const uint64_t tile = row / tile_rows * across + col / tile_cols;
        values[col] = codes[row * cols + col] * factor *
                      (are_exponents ? static_cast<float>(decode_e8m0(scales.byte(tile))) : scales[tile]);
      }
    };
    return {rows,
            cols,
            {codes_->format != nullptr ? codes_->format->name : "int8", 8},
            read_row,
            codes_->dimensions.size() > 2 ? codes_->dimensions.front() : 1};
  }

  const Checkpoint* checkpoint_;
  Elements codes_;
  std::string layer_;  ///< The name up to its last point.
};

}  // namespace

std::optional<PackedLayer> unpack_layer(const Checkpoint& checkpoint, const Tensor& codes) {
  return Unpacker(checkpoint, codes).unpack();
}

bool describes_codes(const Tensor& tensor) {
  const std::string_view last = std::string_view(tensor.name).substr(tensor.name.rfind('.') + 1);
  return std::ranges::any_of(
      std::array{"scales", "_scale", "zeros", "zero_point", "g_idx", "absmax", "quant_map", "bitsandbytes__",
                 "SCB", "weight_shape", "weight_format"},
      [&](const char* word) { return last.find(word) != std::string_view::npos; });
}

StoredFormat plain_format(const Tensor& tensor) {
  if (tensor.format != nullptr) return StoredFormat::of(*tensor.format, 0);
  const ElementType& type = *tensor.plain;
  const std::string kind = type.format == &kBf16 ? "bf" : type.is_float() ? "fp" : "int";
  return {kind + std::to_string(8 * type.bytes), 8 * static_cast<double>(type.bytes)};
}

}  // namespace memwarp
