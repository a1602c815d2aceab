format_version: 1
schema: booking.py:Booking
data: bookings.csv
formats: [json, code]
models:
  - name: HuggingFaceTB/SmolLM2-135M-Instruct
    label: small
  - name: HuggingFaceTB/SmolLM2-360M-Instruct
    label: large
model: hf-shared-prefix
model_args: dtype=float32
apply_chat_template: true
