"""A plan for a comparison is a derived fact too."""


def test_the_power_of_a_pool_goes_stale_with_the_pools_shape(frozen):
    frozen.power(split="main", pool="test", rate=0.5, icc=0.1, record=True)
    frozen.append("items", [{"item": frozen.audit().pools["test"][0], "excluded": "blank"}])
    assert [each.kind for each in frozen.status().stale] == ["split", "power"]
