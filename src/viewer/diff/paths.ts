/** The last segments of a path, which distinguish it from other paths. */
export function getPathSuffix(path: string, count = 2): string {
  const parts = path.split(/[\\/]/).filter(Boolean);
  return parts.length > count ? parts.slice(-count).join('/') : path;
}
