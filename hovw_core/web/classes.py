"""A reminder of what each Nice class holds. These are not the official headings."""

_TITLES = """Chemicals; Paints; Cosmetics and cleaning; Fuels and lubricants; Pharmaceuticals;
Metal goods; Machines; Hand tools; Electronics and software; Medical apparatus;
Lighting, heating and cooking; Vehicles; Firearms and fireworks; Jewellery and watches;
Musical instruments; Paper and print; Rubber and insulation; Leather and luggage;
Building materials; Furniture; Housewares; Ropes and tents; Yarns; Textiles; Clothing;
Haberdashery; Floor coverings; Toys and sporting goods; Meat, dairy and preserves;
Coffee, bakery and staple foods; Fresh produce and animal feed; Beers and soft drinks;
Wines and spirits; Tobacco; Advertising, business and retail; Finance and property;
Building and repair; Telecommunications; Transport and storage; Treatment of materials;
Education and entertainment; Science and IT services; Restaurants and hotels;
Medical, beauty and farming services; Legal, security and personal services"""

CLASS_TITLES = dict(enumerate((title.strip() for title in _TITLES.split(";")), 1))
