// Run the package's checker from a checkout. The default PCA is the example beside this file.
//   node examples/node/check.mjs VECTOR_DIRECTORY [my-pca.mjs]
import { fileURLToPath } from "node:url";

process.argv[2] ??= "vectors";
process.argv[3] ??= fileURLToPath(new URL("pca.mjs", import.meta.url));
await import("../../vectors/pca_vectors/check.mjs");
