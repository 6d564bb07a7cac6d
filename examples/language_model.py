"""Grade a language model exactly, train it with TRL's GRPO, and grade it again.

pip install --group trl
python examples/language_model.py                      # builds a tiny transformer
python examples/language_model.py --model NAME         # any causal model, or a folder
python examples/language_model.py --model NAME --steps 0   # only grade it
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
    set_seed,
)
from trl import GRPOConfig, GRPOTrainer

from smackdown_agents import TextPolicy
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
    config = LlamaConfig(  # its positions are relative, so a trainer's padding changes nothing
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
    for batch in Dataset.from_list(rows[:1600]).iter(16):
        prompts = [it for it in batch["position"] for _ in range(2)]
        replies = [f"[{word}]" for pair in batch["answers"] for word in pair]
        optimizer.zero_grad()
        (-log_chances(model, tokenizer, prompts, replies).mean()).backward()
        optimizer.step()
    return model, tokenizer


def log_chances(model: Any, tokenizer: Any, prompts: list[str], replies: list[str]) -> Any:
    """For each prompt, the log of the chance that the model's next tokens are that reply."""
    starts, ends = (
        tokenizer(it, add_special_tokens=False)["input_ids"] for it in (prompts, replies)
    )
    whole = [start + end for start, end in zip(starts, ends, strict=True)]
    batch = tokenizer.pad({"input_ids": whole}, padding_side="left", return_tensors="pt")
    batch, longest = batch.to(model.device), max(map(len, ends))
    places = (batch["attention_mask"].cumsum(1) - 1).clamp(min=0)
    scores = model(**batch, position_ids=places, logits_to_keep=longest + 1).logits[:, :-1]
    each = scores.float().log_softmax(2).gather(2, batch["input_ids"][:, -longest:, None])
    return torch.stack([row[-len(end) :].sum() for row, end in zip(each, ends, strict=True)])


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
        tokenizer = AutoTokenizer.from_pretrained(args.model)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    else:
        model, tokenizer = tiny_model(rows)

    def as_given(prompt: str) -> str:
        if not args.model:  # it could not read the rules, and they would slow it down
            return prompt.split("\n\n")[1]
        if not tokenizer.chat_template:
            return f"{prompt}\n"
        chat = [{"role": "user", "content": prompt}]
        return str(tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True))

    def chances(prompts: list[str], answers: list[tuple[str, str]]) -> Any:
        twice = [as_given(it) for it in prompts for _ in range(2)]
        replies = [f"[{word}]" for pair in answers for word in pair]
        with torch.no_grad():
            return log_chances(model.eval(), tokenizer, twice, replies).view(-1, 2).softmax(1)[:, 0]

    def grade() -> float:
        return exploitability(args.game, TextPolicy(args.game, chances, batch_size=8)).upper

    print("exploitability before:", grade())
    if args.steps:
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
                use_cpu=not torch.cuda.is_available(),
                bf16=False,
                gradient_checkpointing=False,
                seed=args.seed,
                logging_strategy="no",
                save_strategy="no",
                report_to="none",
            )
            data = Dataset.from_list([row | {"prompt": as_given(row["prompt"])} for row in rows])
            trainer = GRPOTrainer(model, reward, config, data, processing_class=tokenizer)
            trainer.train()
        print("exploitability after:", grade())


if __name__ == "__main__":
    main()
