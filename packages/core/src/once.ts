/** Remembers what `read` gives for an object, for as long as that object lives. The object must never change. */
export function oncePerObject<Input, Output>(read: (input: Input) => Output): (input: Input) => Output {
  const known = new WeakMap<object, Output>();
  return (input) => {
    if (typeof input !== "function" && (typeof input !== "object" || input === null)) return read(input);
    if (!known.has(input)) known.set(input, read(input));
    return known.get(input) as Output;
  };
}
