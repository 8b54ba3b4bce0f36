"""Two steps of TRL's GRPO trainer with tieout's reward, on a CPU. It shows the wiring, and teaches the model nothing.

pip install tieout trl torch
python examples/trl_grpo.py
"""

import json
import tempfile

from datasets import Dataset
from tieout.rewards import trl_reward, trl_shaped_reward
from trl import GRPOConfig, GRPOTrainer

BUTTONS = {"Post": (504, 555), "Save": (120, 940), "Approve": (830, 210), "Export": (655, 75)}


def row(button: str, x: int, y: int) -> dict[str, object]:
    prompt = [
        {"role": "user", "content": "Close is at 10, 20. Click Close."},
        {"role": "assistant", "content": "click(start_box='(10,20)')"},
        {"role": "user", "content": f"{button} is at {x}, {y}. Click {button}."},
    ]
    return {"prompt": prompt, "ground_truth": json.dumps([{"action": "left_click", "coordinate": [x, y]}])}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        config = GRPOConfig(
            output_dir=folder,
            max_steps=2,
            per_device_train_batch_size=4,
            num_generations=4,
            max_completion_length=24,
            temperature=0.6,
            logging_steps=1,
            use_cpu=True,
            bf16=False,
            save_strategy="no",
            report_to="none",
        )
        GRPOTrainer(
            model="HuggingFaceTB/SmolLM2-135M-Instruct",
            reward_funcs=[trl_reward, trl_shaped_reward],
            args=config,
            train_dataset=Dataset.from_list([row(button, *point) for button, point in BUTTONS.items()]),
        ).train()


if __name__ == "__main__":
    main()
