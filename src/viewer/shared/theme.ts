// The theme follows the system until the user chooses one.
const STORAGE_KEY = 'flight-theme';

/** A browser may deny storage to a local file. The choice then lasts until the page is closed. */
function accessStorage(access: (storage: Storage) => void): void {
  try {
    access(localStorage);
  } catch {}
}

export function restoreTheme(): void {
  accessStorage((storage) => {
    const theme = storage.getItem(STORAGE_KEY);
    if (theme === 'light' || theme === 'dark') document.documentElement.dataset.theme = theme;
  });
}

export function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  const theme = isDark ? 'light' : 'dark';
  dataset.theme = theme;
  accessStorage((storage) => storage.setItem(STORAGE_KEY, theme));
}
