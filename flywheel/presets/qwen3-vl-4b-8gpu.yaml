# Qwen3-VL-4B on eight GPUs of 80 GB: two act, two judge and teach, and four train. In three shells:
#
#   CUDA_VISIBLE_DEVICES=0,1 flywheel model serve qwen3-vl-4b-8gpu --gpus 2
#   CUDA_VISIBLE_DEVICES=2,3 flywheel model serve Qwen/Qwen3-VL-32B-Instruct server.url=http://127.0.0.1:8001/v1 \
#       --flags '--tensor-parallel-size 2 --max-model-len 16384'
#   CUDA_VISIBLE_DEVICES=4,5,6,7 flywheel run qwen3-vl-4b-8gpu tasks.files=[my-tasks]
#
# If you use `flywheel cluster start`, give it the trainer's CUDA_VISIBLE_DEVICES too.
preset: qwen3-vl-4b
farm:
  virtual: 64
server:
  concurrency: 128
teacher: {url: "http://127.0.0.1:8001/v1", model: Qwen/Qwen3-VL-32B-Instruct}
judge: {url: "http://127.0.0.1:8001/v1", model: Qwen/Qwen3-VL-32B-Instruct}
compute: {workers: 4, gpus: true, fsdp: true}
collect:
  phone_steps: 6000
cpt: {batch_size: 64}
sft: {batch_size: 64}
step_rl: {prompts: 16, group_size: 16}
agentic_rl: {iterations: 15}
evaluation: {validation: 120, held_out: 240, unseen: 60}
bench: {size: 50}
