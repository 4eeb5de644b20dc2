/** Deeper than any field that is read. The limit also ends the walk through a cycle. */
const MAX_DEPTH = 8;

function isDeeplyFrozen(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return true;
  if (depth > MAX_DEPTH || !Object.isFrozen(value)) return false;
  return Object.values(value).every((part) => isDeeplyFrozen(part, depth + 1));
}

/** Remembers what `read` gives for an input that can never change, for as long as that input lives. */
export function onceIfFrozen<Input extends object, Output>(read: (input: Input) => Output) {
  const known = new WeakMap<Input, Output>();
  return (input: Input): Output => {
    const output = known.get(input) ?? read(input);
    if (!known.has(input) && isDeeplyFrozen(input)) known.set(input, output);
    return output;
  };
}
