/** Deeper than any field that is read. The limit also ends the walk through a cycle. */
const MAX_DEPTH = 8;

/** Inputs that were found deeply frozen. A new list of them need not walk each again. */
const settled = new WeakSet<object>();

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

function isDeeplyFrozen(value: unknown, depth = 0): boolean {
  if (!isObject(value) || settled.has(value)) return true;
  if (depth > MAX_DEPTH || !Object.isFrozen(value)) return false;
  return Object.values(value).every((part) => isDeeplyFrozen(part, depth + 1));
}

/** Remembers what `read` gives for an input that can never change, for as long as that input lives. */
export function onceIfFrozen<Input, Output extends object>(read: (input: Input) => Output) {
  const known = new WeakMap<object, Output>();
  return (input: Input): Output => {
    if (!isObject(input)) return read(input);
    const output = known.get(input) ?? read(input);
    if (!known.has(input) && isDeeplyFrozen(input)) {
      known.set(input, output);
      settled.add(input);
    }
    return output;
  };
}
