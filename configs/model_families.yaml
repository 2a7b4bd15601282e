# The families that `llm` knows, by model_type. A row has the keys of config.json that the family's size depends
# on, with the defaults of the transformers package. Other keys of a config are not read.
#
# `like` starts from another row, and `gguf` is the family's name in a GGUF file. With null the part is absent,
# or its size follows from the others. Without `gated_mlp: false` a feed-forward part has three matrices, and only
# families that learn their positions have `max_position_embeddings`.
llama: {num_hidden_layers: 32, hidden_size: 4096, num_attention_heads: 32, num_key_value_heads: null, head_dim: null,
  intermediate_size: 11008, vocab_size: 32000, tie_word_embeddings: false}
mistral: {like: llama, gguf: mistral3, num_key_value_heads: 8, intermediate_size: 14336, sliding_window: 4096}
ministral: {like: mistral}
ministral3: {like: mistral, num_hidden_layers: 34, head_dim: 128, vocab_size: 131072, sliding_window: null}
mixtral: {like: mistral, gguf: llama, sliding_window: null, num_experts: 8, num_experts_per_tok: 2,
  moe_intermediate_size: null}
qwen2: {like: llama, gguf: qwen2, num_key_value_heads: 32, intermediate_size: 22016, vocab_size: 151936,
  use_sliding_window: false, sliding_window: 4096, max_window_layers: 28}
qwen2_vl_text: {like: qwen2, gguf: qwen2vl, num_hidden_layers: 80, hidden_size: 8192, num_attention_heads: 64,
  num_key_value_heads: 8, intermediate_size: 29568, vocab_size: 152064, max_window_layers: 80}
qwen2_moe: {like: qwen2, gguf: qwen2moe, num_hidden_layers: 24, hidden_size: 2048, num_attention_heads: 16,
  num_key_value_heads: 16, intermediate_size: 5632, num_experts: 60, num_experts_per_tok: 4,
  moe_intermediate_size: 1408, shared_expert_intermediate_size: 5632, decoder_sparse_step: 1, mlp_only_layers: null}
qwen3: {like: qwen2, gguf: qwen3, head_dim: 128}
qwen3_vl_text: {like: qwen3, gguf: qwen3vl}
qwen3_moe: {like: llama, gguf: qwen3moe, num_hidden_layers: 24, hidden_size: 2048, num_key_value_heads: 4,
  intermediate_size: 6144, vocab_size: 151936, use_sliding_window: false, sliding_window: 4096, num_experts: 128,
  num_experts_per_tok: 8, moe_intermediate_size: 768, decoder_sparse_step: 1, mlp_only_layers: null}
qwen3_vl_moe_text: {like: qwen3_moe, gguf: qwen3vlmoe, tie_word_embeddings: true,
  num_attention_heads: 16, num_key_value_heads: 16,
  intermediate_size: 5632, num_experts: 60, num_experts_per_tok: 4, moe_intermediate_size: 1408}
qwen3_next: {like: qwen3_moe, gguf: qwen3next, num_hidden_layers: 48, num_attention_heads: 16, num_key_value_heads: 2,
  head_dim: 256, intermediate_size: 5632, num_experts: 512, num_experts_per_tok: 10, moe_intermediate_size: 512,
  shared_expert_intermediate_size: 512, full_attention_interval: 4, linear_num_key_heads: 16,
  linear_num_value_heads: 32, linear_key_head_dim: 128, linear_value_head_dim: 128, linear_conv_kernel_dim: 4,
  attn_output_gate: true}
qwen3_5_text: {like: llama, gguf: qwen35, num_attention_heads: 16, num_key_value_heads: 4, head_dim: 256,
  intermediate_size: 12288, vocab_size: 248320, full_attention_interval: 4, linear_num_key_heads: 16,
  linear_num_value_heads: 32, linear_key_head_dim: 128, linear_value_head_dim: 128, linear_conv_kernel_dim: 4,
  attn_output_gate: true}
qwen3_5_moe_text: {like: qwen3_next, gguf: qwen35moe, num_hidden_layers: 40, vocab_size: 248320, num_experts: 256,
  num_experts_per_tok: 8}
gemma: {like: llama, gguf: gemma, num_hidden_layers: 28, hidden_size: 3072, num_attention_heads: 16,
  num_key_value_heads: 16, head_dim: 256, intermediate_size: 24576, vocab_size: 256000, tie_word_embeddings: true}
gemma2: {like: gemma, gguf: gemma2, num_hidden_layers: 26, hidden_size: 2304, num_attention_heads: 8,
  num_key_value_heads: 4, intermediate_size: 9216, sliding_window: 4096, sliding_window_pattern: 2}
gemma3_text: {like: gemma2, gguf: gemma3, vocab_size: 262208, sliding_window_pattern: 6}
gpt_oss: {like: llama, gguf: gpt-oss, num_hidden_layers: 36, hidden_size: 2880, num_attention_heads: 64,
  num_key_value_heads: 8, head_dim: 64, intermediate_size: 2880, vocab_size: 201088, num_experts: 128,
  num_experts_per_tok: 4, moe_intermediate_size: null, sliding_window: 128, sliding_window_pattern: 2}
deepseek_v2: {like: llama, vocab_size: 102400, num_experts: 64, num_experts_per_tok: null,
  moe_intermediate_size: 1407, n_shared_experts: 2, first_k_dense_replace: 0, kv_lora_rank: 512, q_lora_rank: 1536,
  qk_rope_head_dim: 64, qk_nope_head_dim: 128, v_head_dim: 128}
deepseek_v3: {like: deepseek_v2, gguf: deepseek2, num_hidden_layers: 61, hidden_size: 7168, num_attention_heads: 128,
  intermediate_size: 18432, vocab_size: 129280, num_experts: 256, num_experts_per_tok: 8, moe_intermediate_size: 2048,
  n_shared_experts: 1, first_k_dense_replace: 3}
kimi_k2: {like: deepseek_v3}
llama4_text: {like: llama, gguf: llama4, num_hidden_layers: 48, hidden_size: 5120, num_attention_heads: 40,
  num_key_value_heads: 8, head_dim: 128, intermediate_size: 8192, vocab_size: 202048, num_experts: 16,
  num_experts_per_tok: 1, moe_intermediate_size: null, n_shared_experts: 1, interleave_moe_layer_step: 1,
  moe_layers: null, intermediate_size_mlp: 16384, attention_chunk_size: 8192, sliding_window_pattern: 4,
  no_rope_layers: null}
phi: {like: llama, gguf: phi2, num_hidden_layers: 24, hidden_size: 2048, intermediate_size: 8192, vocab_size: 51200,
  gated_mlp: false}
phi3: {like: llama, gguf: phi3, hidden_size: 3072, intermediate_size: 8192, vocab_size: 32064, sliding_window: null}
phimoe: {like: mixtral, gguf: phimoe, intermediate_size: 6400, vocab_size: 32064, num_experts: 16}
glm: {like: llama, gguf: chatglm, num_hidden_layers: 40, num_key_value_heads: 2, head_dim: 128,
  intermediate_size: 13696, vocab_size: 151552}
glm4: {like: glm, gguf: glm4}
glm4_moe: {like: llama, gguf: glm4moe, num_hidden_layers: 46, num_attention_heads: 96, num_key_value_heads: 8,
  intermediate_size: 10944, vocab_size: 151552, num_experts: 128, num_experts_per_tok: 8, moe_intermediate_size: 1408,
  n_shared_experts: 1, first_k_dense_replace: 1}
olmo: {like: llama, gguf: olmo, vocab_size: 50304}
olmo2: {like: olmo}
olmo3: {like: olmo, gguf: olmo2, sliding_window: 4096, sliding_window_pattern: 4}
olmoe: {like: olmo, gguf: olmoe, num_hidden_layers: 16, hidden_size: 2048, num_attention_heads: 16,
  intermediate_size: 2048, num_experts: 64, num_experts_per_tok: 8, moe_intermediate_size: null}
granite: {like: llama, gguf: granite}
granitemoe: {like: llama, gguf: granitemoe, num_experts: 8, num_experts_per_tok: 2, moe_intermediate_size: null}
cohere: {like: llama, gguf: command-r, num_hidden_layers: 40, hidden_size: 8192, num_attention_heads: 64,
  intermediate_size: 22528, vocab_size: 256000, tie_word_embeddings: true}
cohere2: {like: cohere, gguf: cohere2, sliding_window: 4096, sliding_window_pattern: 4}
starcoder2: {like: llama, gguf: starcoder2, num_hidden_layers: 30, hidden_size: 3072, num_attention_heads: 24,
  num_key_value_heads: 2, intermediate_size: 12288, vocab_size: 49152, tie_word_embeddings: true, gated_mlp: false,
  sliding_window: null}
stablelm: {like: llama, gguf: stablelm, hidden_size: 2560, num_key_value_heads: 32, intermediate_size: 6912,
  vocab_size: 50304}
smollm3: {like: llama, gguf: smollm3, num_hidden_layers: 36, hidden_size: 2048, num_attention_heads: 16,
  num_key_value_heads: 4, vocab_size: 128256, tie_word_embeddings: true}
exaone4: {like: llama, gguf: exaone4, num_key_value_heads: 32, intermediate_size: 16384, vocab_size: 102400,
  sliding_window: 4096, sliding_window_pattern: 4}
seed_oss: {like: llama, gguf: seed_oss, num_hidden_layers: 64, num_attention_heads: 80, num_key_value_heads: 8,
  head_dim: 128, intermediate_size: 27648, vocab_size: 155136}
minimax_m2: {like: llama, gguf: minimax-m2, num_hidden_layers: 62, hidden_size: 3072, num_attention_heads: 48,
  num_key_value_heads: 8, head_dim: 128, intermediate_size: 1536, vocab_size: 200064, num_experts: 256,
  num_experts_per_tok: 8, moe_intermediate_size: null}
nemotron: {like: llama, gguf: nemotron, hidden_size: 6144, num_attention_heads: 48, intermediate_size: 24576,
  vocab_size: 256000, gated_mlp: false}
falcon: {like: llama, gguf: falcon, hidden_size: 4544, num_attention_heads: 71, intermediate_size: null,
  vocab_size: 65024, tie_word_embeddings: true, gated_mlp: false, multi_query: true, new_decoder_architecture: false}
gpt_neox: {like: llama, gguf: gptneox, num_hidden_layers: 44, hidden_size: 6144, num_attention_heads: 64,
  intermediate_size: 24576, vocab_size: 50432, gated_mlp: false}
gptj: {like: llama, gguf: gptj, num_hidden_layers: 28, num_attention_heads: 16, intermediate_size: null,
  vocab_size: 50400, gated_mlp: false}
bloom: {like: llama, gguf: bloom, num_hidden_layers: 2, hidden_size: 64, num_attention_heads: 8,
  intermediate_size: null, vocab_size: 250880, tie_word_embeddings: true, gated_mlp: false}
gpt2: {like: llama, gguf: gpt2, num_hidden_layers: 12, hidden_size: 768, num_attention_heads: 12,
  intermediate_size: null, vocab_size: 50257, tie_word_embeddings: true, gated_mlp: false,
  max_position_embeddings: 1024}
gpt_bigcode: {like: gpt2, gguf: starcoder, multi_query: true}
opt: {like: gpt2, intermediate_size: 3072, vocab_size: 50272, max_position_embeddings: 2048,
  word_embed_proj_dim: null}

# Models with images too, for when their text_config names no type of its own.
llava: {like: llama}
llava_next: {like: llama}
mistral3: {like: mistral}
paligemma: {like: gemma}
gemma3: {like: gemma3_text}
llama4: {like: llama4_text}
qwen2_vl: {like: qwen2_vl_text}
qwen2_5_vl: {like: qwen2_vl_text}
qwen2_5_vl_text: {like: qwen2_vl_text}
qwen3_vl: {like: qwen3_vl_text}
qwen3_vl_moe: {like: qwen3_vl_moe_text}
qwen3_5: {like: qwen3_5_text}
qwen3_5_moe: {like: qwen3_5_moe_text}
