// Makes `text.toUpper("stall")` take a second, as a function would on a large value.
const { toUpperCase } = String.prototype;

String.prototype.toUpperCase = function () {
  if (String(this) === 'stall') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
  return toUpperCase.call(this);
};
