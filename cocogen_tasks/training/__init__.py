"""The paper's two trained parts: the retriever and the fine-tuned baseline."""
