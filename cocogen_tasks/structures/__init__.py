"""The inputs and structures that formats write and benchmarks score. Several benchmarks may share one."""
