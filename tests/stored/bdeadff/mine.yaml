format: json
messages:
  - role: user
    content: "Read: {{ input }}"
