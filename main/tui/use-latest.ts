import { type RefObject, useLayoutEffect, useRef } from 'react';

/** Several keys can be handled before the next render. Each must see what the one before it did. */
export function useLatest<Value>(
  value: Value,
  onChange: (value: Value) => void,
): [RefObject<Value>, (next: Value) => void] {
  const latest = useRef(value);
  useLayoutEffect(() => {
    latest.current = value;
  }, [value]);
  return [latest, (next) => onChange((latest.current = next))];
}
