#!/usr/bin/env python3
"""Writes kcode's table of models from published data.

    npm install --ignore-scripts --prefix /tmp/catalog @earendil-works/pi-ai @anthropic-ai/sdk openai
    scripts/catalog.py /tmp/catalog/node_modules

The figures come from pi-ai, which collects each maker's published limits and prices. The makers' own SDKs
say which models exist: the script fails if Anthropic's names a model that the table lacks, and lists those
that OpenAI's does, since that SDK also names retired and unpriced ones.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

Model = dict[str, Any]

TABLE = Path(__file__).resolve().parent.parent / "core/provider/internal/catalog/table.go"
MAKERS = ["anthropic", "openai", "deepseek", "google", "xai", "mistral", "moonshotai", "zai", "minimax"]
# Makers also host each other's models, and have some that cannot drive tools. These are their own, for text.
OWN = {
    "anthropic": r"claude-", "openai": r"gpt-\d|o\d", "deepseek": r"deepseek-", "google": r"gemini-(?!robotics)", "xai": r"grok-",
    "mistral": r"(mi|mini|magi|code|dev)stral-", "moonshotai": r"kimi-", "zai": r"glm-", "minimax": r"MiniMax-",
}
NOT_TEXT = r"image|audio|realtime|tts|search|banana|:"
# Recognised when named, but left out of `kcode models`.
UNLISTED = r"healthcare|cyber|customtools|preview|latest|-\d{8}$|-\d{4}-\d\d-\d\d$"
# The data cannot say that these take {"type": "between_tools"} where others take "disabled".
BETWEEN_TOOLS = {"claude-sonnet-5-5"}
LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"]


def read(packages: Path, provider: str) -> list[Model]:
    by_api = json.loads((packages / f"@earendil-works/pi-ai/dist/providers/data/{provider}.json").read_text())
    return [m for models in by_api.values() for m in models.values() if m.get("type", "chat") == "chat"]


def key(name: str) -> str:
    """Returns the spelling that the catalog's Lookup compares: lower case, hyphens only, and no release date."""
    return re.sub(r"-(\d{8}|\d{4}-\d\d-\d\d)$", "", re.sub(r"[^a-z0-9]+", "-", name.lower()))


def collect(packages: Path) -> list[Model]:
    """Returns each maker's models, newest first, and then those that only a router still lists."""
    routed = read(packages, "openrouter")
    windows = {key(m["id"].split("/")[-1]): m["contextWindow"] for m in routed + read(packages, "azure")}
    table: dict[str, Model] = {}
    for maker in MAKERS:
        own: list[Model] = [m | {"listed": not re.search(UNLISTED, m["id"])} for m in read(packages, maker)]
        # A router's price for a closed model is its maker's. For an open one it is the cheapest host's.
        if maker in ("anthropic", "openai", "google"):
            own += [retired(m) for m in routed if m["id"].startswith(f"{maker}/")]
        usable = [m for m in own if re.match(OWN[maker], m["id"]) and not re.search(NOT_TEXT, m["id"]) and m["cost"]["input"] > 0]
        for m in sorted(usable, key=lambda m: (m["listed"], m["provider"] == maker, version(m["id"])), reverse=True):
            # pi-ai ends some windows where the dearer tier begins. kcode wants the real one.
            if any(tier["inputTokensAbove"] == m["contextWindow"] for tier in m["cost"].get("tiers", [])):
                m["contextWindow"] = max(m["contextWindow"], windows.get(key(m["id"]), 0))
            table.setdefault(key(m["id"]), m)
    return list(table.values())


def retired(routed: Model) -> Model:
    """Returns a router's entry within the limits that the maker itself sets when asked for nothing special."""
    m = routed | {"id": routed["id"].split("/")[1], "listed": False}
    m["maxTokens"] = min(m["maxTokens"], 128_000 if m["reasoning"] else 32_768)
    if thinking(m) == "Budget":
        m["contextWindow"] = min(m["contextWindow"], 200_000)
    return m


def version(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", key(name))]


def efforts(m: Model) -> list[str]:
    named = m.get("thinkingLevelMap", {})
    levels = [level for level in LEVELS if named.get(level, level if level in ("low", "medium", "high") else None)]
    if m["id"].startswith("claude-"):
        levels = [level for level in levels if level != "off"]
        if thinking(m) == "Budget" and key(m["id"]) != "claude-opus-4-5":
            return []
    return ["none" if level == "off" else level for level in levels] if m["reasoning"] else []


def thinking(m: Model) -> str:
    if not m["reasoning"]:
        return "Never"
    if not m["id"].startswith("claude-"):
        return "ByEffort"
    if m["id"] in BETWEEN_TOOLS:
        return "BetweenTools"
    if version(m["id"]) < [4, 6]:
        return "Budget"
    if version(m["id"]) == [4, 6]:
        return "OptIn"
    return "OptOut" if m.get("thinkingLevelMap", {}).get("off", "off") else "Always"


def prices(cost: Model) -> str:
    return "Prices{" + ", ".join(f"{cost[kind]:g}" for kind in ("input", "output", "cacheRead", "cacheWrite")) + "}"


def row(m: Model) -> str:
    tiers = m["cost"].get("tiers", [])
    if len(tiers) > 1:
        sys.exit(f"{m['id']} has {len(tiers) + 1} price tiers, and the catalog has room for two")
    tier = f"Tier{{{tiers[0]['inputTokensAbove']}, {prices(tiers[0])}}}" if tiers else "Tier{}"
    fields = [
        json.dumps(m["id"]), json.dumps(key(m["id"])), json.dumps(m["listed"]), m["contextWindow"], m["maxTokens"],
        prices(m["cost"]), tier, thinking(m), json.dumps(" ".join(efforts(m))),
    ]
    return "\t{" + ", ".join(map(str, fields)) + "},\n"


def missing(source: Path, types: str, table: list[Model]) -> list[str]:
    """Returns the text models that an SDK's union types name and the table lacks."""
    unions = re.findall(rf"export type (?:{types}) =([^;]*);", source.read_text())
    if not unions:
        sys.exit(f"{source} no longer declares {types}")
    named = {key(name) for name in re.findall(r"'([^']+)'", "".join(unions)) if not re.search(NOT_TEXT, name)}
    return sorted(named - {key(m["id"]) for m in table})


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    packages = Path(sys.argv[1])
    table = collect(packages)
    lacking = missing(packages / "@anthropic-ai/sdk/src/resources/messages/messages.ts", "Model", table)
    if lacking:
        sys.exit(f"Anthropic's SDK names models that the data lacks: {', '.join(lacking)}")
    unpriced = missing(packages / "openai/src/resources/shared.ts", "ChatModel|ResponsesModel", table)
    sources = ("@earendil-works/pi-ai", "@anthropic-ai/sdk", "openai")
    data, anthropic, openai = (f"{name} {json.loads((packages / name / 'package.json').read_text())['version']}" for name in sources)
    TABLE.write_text(
        "// Code generated by scripts/catalog.py. DO NOT EDIT.\n\npackage catalog\n\n"
        f"// The figures follow {data}. The names were checked against {anthropic} and {openai}.\n"
        f"var models = [...]Model{{\n{''.join(map(row, table))}}}\n"
    )
    subprocess.run(["gofmt", "-w", TABLE], check=True)
    print(f"Wrote {len(table)} models. OpenAI's SDK also names these, which have no published figures: {', '.join(unpriced)}")


if __name__ == "__main__":
    main()
