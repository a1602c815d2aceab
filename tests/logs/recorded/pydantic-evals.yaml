name: orders
cases:
- name: a1
  inputs: Send 3 pots of sage.
  metadata:
    shop: north
  expected_output:
    plant: sage
    pots: 3
  evaluators: []
- name: a2
  inputs: Send 12 pots of thyme.
  metadata:
    shop: north
  expected_output:
    plant: thyme
    pots: 12
  evaluators: []
- name: a3
  inputs: Send 5 pots of mint.
  metadata:
    shop: north
  expected_output:
    plant: mint
    pots: 5
  evaluators: []
- name: a4
  inputs: Send 7 pots of dill.
  metadata:
    shop: north
  expected_output:
    plant: dill
    pots: 7
  evaluators: []
evaluators:
- Contains: pots
- EqualsExpected
report_evaluators: []
