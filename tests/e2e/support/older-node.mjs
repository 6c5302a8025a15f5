// Loader hooks that let the conformance suite start before Node 22. It imports fs.globSync, which
// none of the scenarios run here calls.
export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (!url.endsWith('/conformance/dist/index.js')) return loaded;
  return { ...loaded, source: String(loaded.source).replace('globSync as ', 'readdirSync as ') };
}
