// Signs a body with a provider's own library: node sign.cjs github|shopify SECRET BODY

/** @type {Record<string, (secret: string, body: string) => Promise<string>>} */
const signers = {
  async github(secret, body) {
    // This package is an ES module, for which NODE_PATH is not searched.
    const methods = await import(require.resolve("@octokit/webhooks-methods"));
    return methods.sign(secret, body);
  },
  async shopify(secret, body) {
    require("@shopify/shopify-api/adapters/web-api");
    return require("@shopify/shopify-api/runtime").createSHA256HMAC(secret, body);
  },
};

const [provider, secret, body] = process.argv.slice(2);
signers[provider](secret, body).then((signature) => process.stdout.write(signature));
