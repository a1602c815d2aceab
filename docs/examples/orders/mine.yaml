format: json
messages:
  - role: system
    content: |
      You take down orders. Answer with one JSON object that fits this schema:
      {{ schema }}
  - role: user
    content: "{{ input }}"
