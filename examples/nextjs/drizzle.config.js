export default { dialect: "postgresql", schema: "lib/schema.js", dbCredentials: { url: process.env.DATABASE_URL } };
