/** What counts as not growing, for ten times the input. A heap's own slack is about this much. */
export const FLAT = 1.15;

/** What could not be held against its target in this run. */
export const unjudged = [];

/** Prints a figure beside its floor from the same run. A miss sets the exit code. */
export function report(name, figure, unit, floorName, floor, target, isMet) {
  const amount = (value) => `${value.toFixed(1)} ${unit}`;
  console.log(`${isMet ? 'met   ' : 'MISSED'} ${name}: ${amount(figure)}`);
  console.log(
    `       ${floorName}: ${amount(floor)}; ratio ${(figure / floor).toFixed(figure < floor / 10 ? 3 : 2)}; target ${target}`,
  );
  if (!isMet) process.exitCode = 1;
}

export function reportFlat(name, large, floorName, small, unit = 'MB') {
  report(name, large, unit, floorName, small, `ratio at most ${FLAT}`, large <= FLAT * small);
}
