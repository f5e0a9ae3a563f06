from tests.harness.waiting import wait_until


def test_two_checks_run_at_a_time_and_a_prompt_frees_a_place(home, connect):
    home.configure('check.command = "make"')
    home.serve()
    wires = [connect().attach(f"s{n}") for n in range(3)]
    for wire in wires:
        wire.plan()
        wire.close_todo(1)
        wire.stop("Done.")
    for wire in wires:
        wire.call("ping")
    assert [len(wire.got("run_check")) for wire in wires] == [1, 1, 0]
    wires[0].prompt()
    assert wires[0].wait_for("cancel")
    assert wires[2].wait_for("run_check")["command"] == "make"


def test_the_token_budget_is_shared_and_survives_a_restart(home, connect):
    home.configure("unstall.max_tokens_per_day = 1000")
    daemon = home.serve()
    spender = connect().attach("spender")
    spender.prompt("continue", "heeler")
    spender.call("turn", tokens=1000)
    for restart in (False, True):
        if restart:
            daemon.terminate()
            wait_until(lambda: daemon.poll() == 0)
            home.serve()
        connect().attach(f"other-{restart}").stop()
        home.wait_for_session(id=f"other-{restart}", need="budget")
