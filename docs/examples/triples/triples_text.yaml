include: triples.yaml
task: triples_text
format: !function triples.Text
