class FilesController < ApplicationController
  def show
    # flagged: ruby.path
    send_file Rails.root.join("files", params[:name]), disposition: "inline"
    # flagged: ruby.path
    File.read("files/#{params[:name]}")
    # safe: ruby.path
    File.read(File.join("files", File.basename(params[:name])))
    report = Report.find(params[:id])
    # safe: ruby.path
    send_file report.location, filename: params[:name]
  end

  def create
    upload = params[:picture]
    # flagged: ruby.upload
    File.binwrite(Rails.root.join("public", upload.original_filename), upload.read)
    # safe: ruby.upload
    File.binwrite(Rails.root.join("public", "#{SecureRandom.hex}.png"), upload.read)
  end

  def import
    # flagged: ruby.xxe
    Nokogiri::XML(request.body) { |config| config.noent }
    # safe: ruby.xxe
    Nokogiri::XML(request.body) { |config| config.strict }
  end
end
