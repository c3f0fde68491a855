# Qwen3-VL-4B with LoRA on one GPU of 80 GB, which vLLM and the trainer share. Start the server first:
#
#   flywheel model serve qwen3-vl-4b --memory 0.35
#   flywheel run qwen3-vl-4b tasks.files=[my-tasks] --dry-run
#
# With server=null the model acts in the trainer's process, which is slower and needs no vLLM.
farm:
  virtual: 32
model:
  pretrained: Qwen/Qwen3-VL-4B-Instruct
  dialect: {name: qwen3-vl, max_pixels: 1048576}  # about 1,000 tokens a screenshot
  max_reply_tokens: 256
  lora: {rank: 32, alpha: 64}
  bf16: true
  gradient_checkpointing: true
server:
  kind: vllm
  url: http://127.0.0.1:8000/v1
demonstrations:
  episodes: 200
collect:
  phone_steps: 2000
  group_size: 4
cpt: {updates: 30, batch_size: 16, micro_batch_size: 4, learning_rate: 2e-5}
sft: {updates: 200, batch_size: 16, micro_batch_size: 4}
step_rl: {updates: 40, prompts: 8, group_size: 8, micro_batch_size: 4, algorithm: gspo}
agentic_rl: {iterations: 5, groups: 8, group_size: 8, phone_steps: 2000, micro_batch_tokens: 12288}
evaluation: {validation: 60, held_out: 100, unseen: 20}
bench: {trials: 2}
