"""Train a language model with TRL's GRPO, and watch its exact exploitability fall.

pip install ".[hf]" --group trl
python examples/language_model.py                 # builds a tiny transformer
python examples/language_model.py --model NAME    # any causal model, or a folder
"""

import argparse
import tempfile
from typing import Any

import torch
from datasets import Dataset
from tokenizers import Regex, Tokenizer, models, pre_tokenizers
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    LlamaConfig,
    PreTrainedTokenizerFast,
    TrainerCallback,
    set_seed,
)
from trl import GRPOConfig, GRPOTrainer

from smackdown_agents import LanguageModel
from smackdown_env.solver import exploitability
from smackdown_training import positions, reply_reward


def tiny_model(rows: list[dict[str, Any]]) -> tuple[Any, Any]:
    """Two layers over a vocabulary of words. It is taught the form of an answer, and no more."""
    splitter = pre_tokenizers.Split(Regex(r"[\w\[\]]+"), "removed", invert=True)
    texts = {it["position"] for it in rows} | {"[declare] [pass] [call] [fold]"}
    words = sorted({word for text in texts for word, _ in splitter.pre_tokenize_str(text)})
    vocabulary = {word: at for at, word in enumerate(["<pad>", "<end>", "<unknown>", *words])}
    backend = Tokenizer(models.WordLevel(vocabulary, "<unknown>"))
    backend.pre_tokenizer = splitter
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="<end>", unk_token="<unknown>"
    )
    config = LlamaConfig(  # its positions are relative, so padding changes nothing
        vocab_size=len(vocabulary),
        hidden_size=48,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=4,
        initializer_range=0.1,  # from smaller weights, it is slow to tell one hand from another
        eos_token_id=1,
    )
    model = AutoModelForCausalLM.from_config(config)

    optimizer = torch.optim.Adam(model.parameters(), 2e-3)
    for start in range(0, 1600, 16):
        said = [f"{it['position']} [{word}]" for it in rows[start:][:16] for word in it["answers"]]
        batch = tokenizer(said, padding=True, padding_side="left", return_tensors="pt")
        scores = model(batch["input_ids"], batch["attention_mask"]).logits[:, -2]
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores, batch["input_ids"][:, -1]).backward()
        optimizer.step()
    return model, tokenizer


def main(reward: Any = reply_reward, scale_rewards: str = "batch") -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--game", default="tiny")
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    set_seed(args.seed)

    rows = positions(args.game, count=20_000, seed=args.seed)
    if args.model:
        model = AutoModelForCausalLM.from_pretrained(args.model, dtype="float32")
        tokenizer, shorten = AutoTokenizer.from_pretrained(args.model), None
    else:  # it could not read the rules, so it is shown only the position
        (model, tokenizer), shorten = tiny_model(rows), lambda prompt: prompt.split("\n\n")[1]

    def as_it_stands() -> LanguageModel:
        return LanguageModel(model, tokenizer, shorten=shorten, quiet=True)

    class Grading(TrainerCallback):  # type: ignore[misc]
        def on_step_end(self, _: Any, state: Any, *__: Any, **___: Any) -> None:
            if state.global_step % 100 == 0 or state.global_step == args.steps:
                figure = exploitability(args.game, as_it_stands()).upper
                print(f"exploitability after {state.global_step} steps:", figure)

        on_train_begin = on_step_end

    agent = as_it_stands()  # it gives the trainer the very tokens that it grades
    data = Dataset.from_list([row | {"prompt": agent.prompt(row["prompt"])} for row in rows])
    with tempfile.TemporaryDirectory() as folder:
        config = GRPOConfig(
            output_dir=folder,
            max_steps=args.steps,
            learning_rate=1e-5 if args.model else 1e-3,
            scale_rewards=scale_rewards,  # "group" would weigh a small miss as a large one
            num_generations=8,
            per_device_train_batch_size=8 if args.model else 128,
            gradient_accumulation_steps=16 if args.model else 1,
            max_completion_length=8 if args.model else 1,
            chat_template_kwargs=agent.template_options,
            use_cpu=not torch.cuda.is_available(),
            bf16=False,
            gradient_checkpointing=False,
            seed=args.seed,
            logging_strategy="no",
            save_strategy="no",
            report_to="none",
        )
        options = {"processing_class": tokenizer, "callbacks": [Grading()]}
        GRPOTrainer(model, reward, config, data, **options).train()


if __name__ == "__main__":
    main()
