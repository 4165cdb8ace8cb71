const PRODUCTS = [
  { sku: 'beans-250', name: 'House blend beans, 250 g', cents: 1150, grams: 270 },
  { sku: 'beans-1000', name: 'House blend beans, 1 kg', cents: 3800, grams: 1040 },
  { sku: 'filters', name: 'Paper filters', cents: 499, grams: 120 },
  { sku: 'mug', name: 'Café mug', cents: 1400, grams: 380 },
  { sku: 'grinder', name: 'Hand grinder', cents: 6900, grams: 650 },
];

export function findProduct(sku) {
  const product = PRODUCTS.find((candidate) => candidate.sku === sku);
  if (!product) throw new Error(`Unknown product: ${sku}`);
  return product;
}
