/** False in a browser, which reaches the engine through `signalbox serve` and has no `api.desktop`. */
export const IN_WINDOW = location.protocol === 'signalbox:';
