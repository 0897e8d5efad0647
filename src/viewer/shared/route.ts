// The selection is stored in the URL fragment, so links, reloads and the back button preserve it.
import { useEffect, useState } from 'preact/hooks';

export type Route = Record<string, string | undefined>;
export type RouteChange = Record<string, string | number | undefined>;

const getCurrentRoute = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The current URL fragment with `parts` set, or removed where undefined or empty. */
export function buildHref(change: RouteChange): string {
  const parts = Object.entries({ ...getCurrentRoute(), ...change }).filter(
    ([, value]) => value !== undefined && value !== '',
  );
  return `#${new URLSearchParams(parts.map(([name, value]) => [name, String(value)]))}`;
}

/** `replace` is for changes that come in quick succession, such as typing, which should not fill the history. */
export function updateRoute(change: RouteChange, replace = false): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', buildHref(change));
  dispatchEvent(new HashChangeEvent('hashchange'));
}

/** Whether a click asks the browser to open its link in another tab or window. */
export const isModifiedClick = ({ ctrlKey, metaKey, shiftKey }: MouseEvent): boolean => ctrlKey || metaKey || shiftKey;

export function useRoute(): Route {
  const [route, setRoute] = useState(getCurrentRoute);
  useEffect(() => {
    const onRouteChange = (): void => setRoute(getCurrentRoute());
    onRouteChange();
    addEventListener('hashchange', onRouteChange);
    return () => removeEventListener('hashchange', onRouteChange);
  }, []);
  return route;
}
