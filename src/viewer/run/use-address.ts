import { useEffect, useRef, useState } from 'preact/hooks';
import { type Route, updateRoute } from '../shared/route.js';

const DEBOUNCE_MS = 200;

/** A URL fragment parameter that changes often. Writes are debounced, because browsers rate-limit history updates. */
export function useAddressPart(route: Route, name: string): [string, (value: string) => void] {
  const [pending, setPending] = useState<string>();
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  const updateValue = (value: string): void => {
    setPending(value);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      updateRoute({ [name]: value }, true);
      setPending(undefined);
    }, DEBOUNCE_MS);
  };
  return [pending ?? route[name] ?? '', updateValue];
}
