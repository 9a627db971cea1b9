// Prints the API's types in TypeScript, for the web page, from the OpenAPI document that it is given.
// openapi-typescript would do this, but it needs the compiler API of TypeScript 5.

import { readFileSync } from "node:fs";

/**
 * The parts of OpenAPI that the document uses.
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {string | string[]} [type]
 * @property {unknown[]} [enum]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {string} [description]
 *
 * @typedef {{responses: Record<string, {content?: Record<string, {schema?: Schema}>}>}} Operation
 * @typedef {{components: {schemas: Record<string, Schema>}, paths: Record<string, Record<string, Operation>>}} OpenAPI
 */

/** @type {OpenAPI} */
const { components, paths } = JSON.parse(readFileSync(process.argv[2], "utf8"));

/** @param {Schema} schema @returns {string} */
function typeOf(schema) {
  if (schema.$ref) return schema.$ref.replace("#/components/schemas/", "");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  return [schema.type ?? "unknown"].flat().map((type) => {
    if (type === "array") return `(${typeOf(schema.items ?? {})})[]`;
    if (type === "object") return objectOf(schema);
    return type === "integer" ? "number" : type;
  }).join(" | ");
}

/** @param {Schema} schema */
function objectOf({ properties = {}, required = [] }) {
  const fields = Object.entries(properties).map(([name, field]) => {
    const comment = field.description ? `  /** ${field.description.replaceAll("*/", "*\\/")} */\n` : "";
    return `${comment}  ${name}${required.includes(name) ? "" : "?"}: ${typeOf(field)};\n`;
  });
  return `{\n${fields.join("")}}`;
}

/**
 * Maps each path of a method to its answer. A parameter would also match a slash, so the longer paths are tried first.
 * @param {string} method
 */
function answers(method) {
  return Object.entries(paths)
    .filter(([, operations]) => operations[method])
    .sort(([a], [b]) => b.split("/").length - a.split("/").length)
    .map(([path, operations]) => {
      const pattern = path.replace("/v1/", "").replace(/\{\w+\}/g, "${string}");
      const schema = operations[method].responses["200"]?.content?.["application/json"]?.schema;
      return `    Path extends \`${pattern}\` ? ${schema ? typeOf(schema) : "null"} :\n`;
    })
    .join("");
}

console.log("// Made by .ci/typecheck from docs/openapi.json. Do not edit.\n");
for (const [name, schema] of Object.entries(components.schemas)) console.log(`export type ${name} = ${typeOf(schema)};\n`);
console.log("/** What each method answers at a path below /v1/. */\nexport type Replies<Path> = {");
for (const method of ["get", "post", "patch", "delete"]) console.log(`  ${method.toUpperCase()}:\n${answers(method)}    unknown;`);
console.log("};");
