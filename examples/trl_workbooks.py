"""TRL's GRPO trainer learns which formula to write, from tieout's grade of each rollout's own workbook.

The model is made here, and is so small that it trains on a CPU: each of its words is a whole tool call.

pip install tieout trl torch openpyxl
python examples/trl_workbooks.py
"""

import io
import json
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

import openpyxl
from datasets import Dataset
from tieout.rewards import trl_reward
from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast, Qwen2Config, Qwen2ForCausalLM, set_seed
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template

FORMULAS = ["=A2-B2", "=A2+B2", "=A2*B2", "=B2-A2"]
STEPS = 30


def profit(formula: str | None) -> bytes:
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Revenue", "Cost", "Profit"], [1200, 700, formula]]:
        workbook.worksheets[0].append(row)
    workbook.save(file)
    return file.getvalue()


class Desk:
    """TRL makes one for each rollout, and offers its public methods as tools. tieout grades its `output`."""

    def reset(self, **row: Any) -> None:
        self.output: bytes | None = None

    def write_profit(self, formula: str) -> str:
        """Writes the formula for the profit.

        Args:
            formula: Such as =A2.
        """
        self.output = profit(formula)
        return "done"


def tiny_model() -> tuple[Qwen2ForCausalLM, PreTrainedTokenizerFast]:
    calls = [json.dumps({"name": "write_profit", "arguments": {"formula": formula}}) for formula in FORMULAS]
    words = ["<|im_end|>", "<|im_start|>assistant\n", " ", *(f"<tool_call>\n{call}\n</tool_call>" for call in calls)]
    splitter = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, unk_token=" "))
    splitter.add_tokens([word for word in words if word.strip()])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=splitter, eos_token=words[0], pad_token=words[0])
    tokenizer.chat_template = qwen2_5_chat_template
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "num_key_value_heads": 2}
    return Qwen2ForCausalLM(Qwen2Config(vocab_size=len(words), num_hidden_layers=1, **sizes)), tokenizer


def main() -> None:
    set_seed(0)
    model, tokenizer = tiny_model()
    with tempfile.TemporaryDirectory() as folder:
        source, reference = Path(folder, "source.xlsx"), Path(folder, "reference.xlsx")
        source.write_bytes(profit(None))
        reference.write_bytes(profit(FORMULAS[0]))
        task = {
            "prompt": [{"role": "user", "content": "Fill in the profit."}],
            "data_source": "finch",
            "ground_truth": str(reference),
            "extra_info": {"source": str(source)},
        }
        config = GRPOConfig(
            output_dir=folder,
            max_steps=STEPS,
            learning_rate=0.005,
            per_device_train_batch_size=16,
            num_generations=16,
            max_completion_length=12,
            max_tool_calling_iterations=1,
            logging_steps=1,
            use_cpu=True,
            bf16=False,
            save_strategy="no",
            report_to="none",
        )
        trainer = GRPOTrainer(
            model=model,
            processing_class=tokenizer,
            reward_funcs=[trl_reward],
            environment_factory=Desk,
            args=config,
            train_dataset=Dataset.from_list([task]),
        )
        trainer.train()
    rewards = [step["reward"] for step in trainer.state.log_history if "reward" in step]
    print(f"Mean reward: {mean(rewards[:5]):.2f} in the first five steps, {mean(rewards[-5:]):.2f} in the last five")


if __name__ == "__main__":
    main()
