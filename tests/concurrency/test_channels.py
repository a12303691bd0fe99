import pytest


def test_values_arrive_in_order_and_then_the_close(leia):
    assert leia("""
        c := make(chan, 2)
        go func() { for _, v := range [1, false, "x"] { c <- v }; c <- nil; close(c) }()
        for i := 0; i < 5; i++ { v, ok := <-c; print(v, ok) }
        print(len(c), cap(c), type(c))
    """) == "1\ttrue\nfalse\ttrue\nx\ttrue\nnil\ttrue\nnil\tfalse\n0\t2\tchannel\n"


def test_many_senders_and_receivers_lose_nothing(leia):
    assert leia("""
        left, right, totals := make(chan), make(chan, 3), make(chan)
        senders := sync.waitgroup()
        for s := 0; s < 8; s++ {
            senders.add(1)
            go func() {
                for i := 1; i <= 200; i++ { select { case left <- i: case right <- i: } }
                senders.done()
            }()
        }
        for _, c := range [left, right, left, right] {
            go func() { sum := 0; for v := range c { sum += v }; totals <- sum }()
        }
        senders.wait(); close(left); close(right)
        print(<-totals + <-totals + <-totals + <-totals)
    """) == f"{8 * sum(range(201))}\n"


def test_close_releases_every_waiting_task(leia):
    assert leia("""
        start, done := make(chan), make(chan)
        for i := 0; i < 300; i++ { go func() { <-start; done <- 1 }() }
        close(start)
        n := 0
        for i := 0; i < 300; i++ { n += <-done }
        print(n)
    """) == "300\n"


def test_select_takes_ready_cases_in_turn(leia):
    assert leia("""
        a, b := make(chan), make(chan)
        close(a); close(b)
        for i := 0; i < 4; i++ { select { case <-a: io.write("a") case <-b: io.write("b") } }
        select { case <-make(chan): print("ready") default: print("idle") }
    """) == "ababidle\n"


def test_a_timer_fires_once(leia):
    assert leia("""
        soon := time.after(0.01)
        select { case <-time.after(60): print("late") case at := <-soon: print(at.tz) }
        select { case <-soon: print("again") default: print("spent") }
    """) == "UTC\nspent\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("c := make(chan, 1); close(c); c <- 1", "send on closed channel"),
        ("c := make(chan); go func() { time.sleep(0.01); close(c) }(); c <- 1", "send on closed"),
        ("c := make(chan); close(c); close(c)", "closed channel"),
        ("c := nil; <-c", "receive from a nil value"),
        ("n := -1; c := make(chan, n)", "non-negative integer"),
        ("n := 1.5; c := make(chan, n)", "non-negative integer"),
        ("f := 3; go f()", "attempt to call a number value"),
        ("sync.waitgroup().done()", "negative WaitGroup counter"),
        ("sync.mutex().unlock()", "mutex is not locked"),
        ("time.sleep(-1)", "bad argument #1 to 'time.sleep'"),
    ],
)
def test_misuse_is_an_error(leia_error, source, message):
    assert message in leia_error(source)


def test_a_mutex_excludes(leia):
    assert leia("""
        lock, group, count := sync.mutex(), sync.group(), 0
        for i := 0; i < 10; i++ {
            group.start(func() {
                lock:lock(); defer lock.unlock()
                seen := count; time.sleep(0.001); count = seen + 1
            })
        }
        print(group.wait())
        print(count, lock.trylock(), lock.trylock())
    """) == "true\tnil\t0\n10\ttrue\tfalse\n"


def test_readers_share_a_lock_and_once_runs_once(leia):
    assert leia("""
        lock := sync.rwmutex()
        lock.rlock()
        print(lock.tryrlock(), lock.trylock())
        lock.runlock(); lock.runlock()
        print(lock.trylock(), lock.tryrlock())
        once := sync.once()
        for i := 1; i <= 2; i++ { once.do(func() { print("ran", i) }) }
    """) == "true\tfalse\ntrue\tfalse\nran\t1\n"


def test_a_failure_cancels_its_group(leia):
    assert leia("""
        group := sync.group()
        group.start(func(ctx) { print(time.sleep(ctx, 60)) })
        group.start(func(ctx, why) { error(why) }, "broken")
        print(group.wait())
    """) == "false\tcancelled\nfalse\tbroken\t1\n"


def test_a_context_keeps_its_first_reason(leia):
    assert leia("""
        ctx, cancel := context.withTimeout(0.01)
        <-ctx.done
        cancel()
        print(ctx.cancelled(), ctx.err())
        endless := context.background()
        print(endless.cancelled(), endless.err(), time.sleep(endless, 0))
    """) == "true\tdeadline exceeded\nfalse\tnil\ttrue\n"
