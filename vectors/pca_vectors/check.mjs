// Check a JavaScript PCA against a directory of vectors of the format pca-vector/1.
//   node check.mjs VECTOR_DIRECTORY my-pca.mjs
// The module's default export is pca(X, { kind, standardize, ddof }), where X is an array of rows. It returns
// { mean, variances, components, scores }, or a promise of that, or null to skip the vector.
// Exit status: 0 if some vectors pass and none fails, 4 for a usage error, and otherwise 1.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const FORMAT = "pca-vector/1";
const REFUSABLE_TAGS = ["extreme", "degenerate"];

const makeArray = (length, getEntry) => Array.from({ length }, (_, i) => getEntry(i));
const dot = (a, b) => a.reduce((total, x, i) => total + x * b[i], 0);

function expandRecipe({ cycle, trend, noise, exponents }, [n, m]) {
  const at = (list, j) => list[j % list.length];
  let state = noise?.seed;
  const draw = () => ((state = (state * 48271) % 2147483647) % (2 * noise.amplitude + 1)) - noise.amplitude;
  const mixing = noise?.mixed && noise.weights.map(() => makeArray(m, draw));
  return makeArray(n, (i) => {
    const z = noise && makeArray(mixing ? mixing.length : m, (k) => draw() * at(noise.weights, k));
    const getNoise = (j) => (mixing ? dot(z, mixing.map((row) => row[j])) : z ? z[j] : 0);
    return makeArray(m, (j) => (+at(at(cycle, i), j) + i * at(trend, j) + getNoise(j)) * 2 ** at(exponents, j));
  });
}

function decodeInput({ dtype, shape, sha256, rows, recipe }) {
  const cells = (rows ?? expandRecipe(recipe, shape)).flat();
  const type = { float64: Float64Array, float32: Float32Array, int64: BigInt64Array }[dtype];
  const values = type ? type.from(cells, dtype === "int64" ? BigInt : Number) : cells;
  if (createHash("sha256").update(type ? values : cells.join()).digest("hex") !== sha256) return null;
  return makeArray(shape[0], (i) => makeArray(shape[1], (j) => Number(values[i * shape[1] + j])));
}

// Yields [output name, error, budget]. Any sign of an axis, and any basis of a cluster, is correct.
function* measureErrors({ expected, budgets, standardize }, X, actual) {
  const axes = expected.components.map((axis) => axis.map(Number));
  const scale = expected.column_variances.map((variance) => (standardize ? Math.sqrt(variance) : 1));
  for (const [k, variance] of expected.variances.entries())
    yield [`variance ${k}`, actual.variances[k] - variance, budgets.variances];
  for (const [j, mean] of (expected.mean ?? []).entries()) yield [`mean ${j}`, actual.mean[j] - mean, budgets.mean[j]];
  for (const [k, a] of actual.components.entries())
    for (const [l, b] of actual.components.entries()) yield [`axes ${k} and ${l}`, dot(a, b) - (k === l), budgets.orthonormal];
  for (let k = 0; k < Math.min(axes.length, expected.rank); k++) {
    const axis = actual.components[k];
    const cluster = axes.slice(...expected.clusters.find(([, stop]) => k < stop));
    const residual = cluster.reduce((rest, a) => rest.map((x, j) => x - dot(a, axis) * a[j]), Array.from(axis));
    yield [`axis ${k}`, Math.hypot(...residual), budgets.components[k]];
    for (const [index, row] of cluster.length === 1 ? expected.score_rows.entries() : []) {
      const distance = Math.hypot(...X[row].map((x, j) => (x - expected.mean[j]) / scale[j]));
      const error = actual.scores[row][k] - Math.sign(dot(axis, axes[k])) * expected.scores[index][k];
      yield [`score ${k} of row ${row}`, error, +budgets.scores + budgets.components[k] * distance];
    }
  }
}

// Returns [outcome, message], where the outcome is "passed", "failed" or "skipped".
async function checkVector(pca, vector, X) {
  const options = { kind: vector.input.kind, standardize: vector.standardize, ddof: vector.ddof };
  let actual;
  try {
    actual = await pca(X.map((row) => [...row]), options);
  } catch (error) {
    return vector.tags.some((tag) => REFUSABLE_TAGS.includes(tag)) ? ["skipped"] : ["failed", `threw ${error}`];
  }
  if (!actual) return ["skipped"];
  try {
    for (const [name, error, budget] of measureErrors(vector, X, actual))
      if (!(Math.abs(error) <= vector.budgets.threshold * budget))
        return ["failed", `${name} is off by ${error}, with a budget of ${budget}`];
  } catch (error) {
    return ["failed", `expected arrays mean, variances, components and scores (${error.message})`];
  }
  return ["passed"];
}

const [directory, modulePath] = process.argv.slice(2);
if (!modulePath) {
  console.error("usage: node check.mjs VECTOR_DIRECTORY my-pca.mjs");
  process.exit(4);
}
const pca = (await import(pathToFileURL(modulePath))).default;
const counts = { passed: 0, failed: 0, skipped: 0 };
for (const file of readdirSync(directory).filter((name) => name.endsWith(".json") && !name.endsWith(".schema.json"))) {
  const vector = JSON.parse(readFileSync(join(directory, file), "utf8"));
  if (vector.format !== FORMAT) throw new Error(`${file}: expected the format ${FORMAT}, actual ${vector.format}`);
  const X = decodeInput(vector.input);
  if (!X) throw new Error(`${file}: the input does not match its checksum`);
  const [outcome, message] = await checkVector(pca, vector, X);
  if (message) console.log(`${vector.id}: ${message}`);
  counts[outcome]++;
}
console.log(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`);
process.exitCode = counts.failed || !counts.passed ? 1 : 0;
