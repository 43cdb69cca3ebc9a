openapi: 3.0.3
info: {title: Pets, version: 1}
servers:
  - url: "{root}/{version}"
    variables:
      root: {default: ""}
      version: {default: v1}
paths:
  /pets:
    get:
      operationId: listPets
      summary: List pets.
      tags: [pets]
      parameters:
        - {name: "kinds[]", in: query, schema: {type: array, items: {type: string}}}
        - {name: limit, in: query, schema: {type: integer, maximum: .inf, default: 20}}
        - {name: key, in: query, schema: {type: string}}
        - {name: X-Trace, in: header, schema: {type: string}}
        - {name: Authorization, in: header, required: true, schema: {type: string}}
      responses:
        200: {description: The pets.}
    post:
      operationId: addPet
      tags: [pets]
      requestBody: {$ref: "#/components/requestBodies/Pet"}
  /pets/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
    get: {operationId: getPet, tags: [pets]}
    delete: {tags: [admin]}
  /pets/{id}/größe:
    get: {operationId: size}
  /photos:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema:
              properties:
                caption: {type: string}
                photos: {type: array, items: {type: string, format: binary}}
    put:
      operationId: replace
      requestBody: {content: {"image/*": {}}}
  /orders:
    post:
      operationId: order
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {type: object}
            encoding: {ship: {style: deepObject}}
  /elsewhere:
    get:
      operationId: elsewhere
      parameters: [{$ref: "other.yaml#/id"}]
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Pet-Key}
  parameters:
    id: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Pet/properties/id"}}
  requestBodies:
    Pet:
      required: true
      content:
        application/xml: {}
        application/json: {schema: {$ref: "#/components/schemas/Pet"}}
  schemas:
    Pet:
      type: object
      required: [id, name]
      properties:
        id: {type: string, readOnly: true}
        name: {type: string}
        chip: {type: integer, nullable: true}
        mother: {$ref: "#/components/schemas/Pet"}
