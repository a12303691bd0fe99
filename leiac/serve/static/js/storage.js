// The browser's storage, which may be full, or refused so that merely naming it throws.

function guarded(area) {
  const attempt = (action, otherwise) => {
    try {
      return action(window[area]);
    } catch {
      return otherwise;
    }
  };
  return {
    keys: () => attempt(Object.keys, []),
    get: (key) => attempt((storage) => storage.getItem(key), null),
    remove: (key) => attempt((storage) => storage.removeItem(key)),
    /** Gives whether it was stored. */
    set: (key, text) => attempt((storage) => storage.setItem(key, text) ?? true, false),
  };
}

export const local = guarded("localStorage");
export const session = guarded("sessionStorage");
