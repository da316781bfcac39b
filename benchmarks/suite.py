"""The gallery of the suite, and what the best memoryless policy found loses on each task."""

import numpy as np

from common import IMAGES, ROOT, print_table
from gym_nmrdp import NMRDP, TASKS, Policy, evaluate, make_task, solve
from gym_nmrdp.rendering.pictures import draw_task

RESTARTS = 200


def best_memoryless(task: NMRDP, rng: np.random.Generator) -> float:
    """Local search over policies of the step and state: each sweep sets every step's best actions, last step first."""
    H, S, A, U = task.horizon, task.n_states, task.n_actions, task.machine.n_states
    out, pairs, machine = task.world.outcomes, task.world.pairs, task.machine
    after, paid = machine.next_state[:, out.label].T, machine.reward[:, out.label].T + out.reward[:, None]
    table, value = rng.dirichlet(np.full(A, 0.3), size=(H, S)), -np.inf
    while True:
        mass = np.zeros((H + 1, S, U))
        mass[0, :, 0] = task.world.initial
        for h in range(H):
            flow = mass[h, pairs // A] * (table[h].ravel()[pairs] * out.probability)[:, None]
            np.add.at(mass[h + 1], (out.next_state[:, None], after), flow)
        later = np.tile(machine.final, (S, 1))
        for h in reversed(range(H)):
            gains = out.probability[:, None] * (paid + later[out.next_state[:, None], after])
            q = np.add.reduceat(gains, out.start).reshape(S, A, U)
            best = np.einsum("sau,su->sa", q, mass[h] + 1e-12).argmax(axis=1)
            table[h], later = np.eye(A)[best], q[np.arange(S), best]
        before, value = value, evaluate(task, Policy(table[:, :, None], np.zeros((1, task.n_labels))))
        if value <= before + 1e-12:
            return value


def main() -> None:
    rows = []
    for name in TASKS:
        task, rng = make_task(name), np.random.default_rng(0)
        draw_task(task, IMAGES / f"{name.split('-')[1].lower()}.png", name)
        optimal = solve(task).value
        uniform = evaluate(task, Policy.uniform(task.horizon, task.n_states, task.n_actions, task.n_labels))
        memoryless = max(best_memoryless(task, rng) for _ in range(RESTARTS if task.n_states < 1000 else 1))
        sizes = task.n_states, task.n_actions, task.machine.n_states, task.horizon
        values = (f"{value:.4f}" for value in (optimal, uniform, memoryless))
        rows.append((name, *sizes, *values, f"{max(0, optimal - memoryless) / (optimal - uniform):.0%}"))
    print_table(("task", "S", "A", "U", "H", "V*", "uniform", "best memoryless found", "its loss"), rows)
    draw_task(make_task(ROOT / "examples/key.toml"), IMAGES / "key.png", "key.toml")


if __name__ == "__main__":
    main()
