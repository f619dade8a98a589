from driver import explorer
from support import merged_texts, sample_model


async def test_the_tour_shows_what_it_says():
    async with explorer("samples/classroom.txt") as ui:
        assert "vocab 16 " in ui.screen
        await ui.answer("i", "猫")
        assert ui.shown_ids[0] == 0
        await ui.press("escape", "right", "right", "right", "i")
        await ui.type("深度学习模型需要训练数据")
        assert " ".join(ui.shown_tokens) == "深度 学习 模型 需 要 训 练 数 据 </w>"
        await ui.press("escape", "right", "right")
        assert merged_texts(ui.model) == ["学习", "模型", "深度", "深度学习"]
        await ui.press("w", "home")
        assert "step 4: 深度 + 学习" in ui.screen
        await ui.press("escape")
        for pair in ("要数", "重要"):
            await ui.press(
                "home", *["down"] * [p.left_text + p.right_text for p in ui.scene.run.candidates].index(pair), "enter"
            )
        await ui.press("i")
        await ui.type("重要数据")
        assert ui.shown_tokens == ["重", "要数", "据", "</w>"]


def test_the_tours_other_rule_for_ties():
    model = sample_model("classroom.txt", "classroom", tie_break="ids")
    model.run()
    assert merged_texts(model) == ["学习", "度学习", "模型", "深度学习"]
